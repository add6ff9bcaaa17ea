package cri

import (
	"context"
	"fmt"
	"os"
	"regexp"
	"time"

	"github.com/seatrial/seatrial/internal/kube"
)

// listenTimeout is the shortest period of a probe. Waiting longer would gain nothing.
const listenTimeout = time.Second

// awaitListening delays the answer to StartContainer until the container listens on its probed
// port. The kubelet sends the first probe at once, and the second only a period later.
func (s *service) awaitListening(ctx context.Context, c *container) {
	port := s.ProbedPort(c.sandbox.config.GetMetadata().GetUid(), c.config.GetMetadata().GetName())
	if port == 0 || !c.hasProcess() {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, listenTimeout)
	defer cancel()
	listening := listeningPattern(port)
	_ = kube.PollEvery(ctx, kube.ShortPause, func() (bool, error) {
		for _, table := range []string{"tcp6", "tcp"} {
			sockets, _ := os.ReadFile(fmt.Sprintf("/proc/%d/net/%s", c.process.Pid, table))
			if listening.Match(sockets) {
				return true, nil
			}
		}
		return !c.isRunning(), nil
	})
}

// listeningPattern matches the line in /proc/net/tcp of a socket that listens on a port:
// the end of the local address, a remote address of zeros, and the state LISTEN.
func listeningPattern(port int) *regexp.Regexp {
	return regexp.MustCompile(fmt.Sprintf(`:%04X 0+:0000 0A `, port))
}
