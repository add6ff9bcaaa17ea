package cri

import (
	"context"
	"fmt"
	"os"
	"regexp"
	"time"

	cri "k8s.io/cri-api/pkg/apis/runtime/v1"

	"github.com/seatrial/seatrial/internal/kube"
)

// listenLimit is no longer than the wait for a second probe.
const listenLimit = time.Second

// awaitListening holds back the news of a start until the first probe can pass. The
// kubelet sends that at once, and the next only a period later.
func (s *service) awaitListening(ctx context.Context, c *container) {
	port := s.ProbedPort(c.sandbox.config.GetMetadata().GetUid(), c.config.GetMetadata().GetName())
	if port == 0 || c.isStub() {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, listenLimit)
	defer cancel()
	// A local address, a remote one, and the state LISTEN.
	listening := regexp.MustCompile(fmt.Sprintf(`:%04X 0+:0000 0A `, port))
	_ = kube.PollEvery(ctx, kube.ShortPause, func() (bool, error) {
		for _, table := range []string{"tcp6", "tcp"} {
			if sockets, _ := os.ReadFile(fmt.Sprintf("/proc/%d/net/%s", c.process.Pid, table)); listening.Match(sockets) {
				return true, nil
			}
		}
		return c.current().phase != cri.ContainerState_CONTAINER_RUNNING, nil
	})
}
