package cri

import (
	"fmt"
	"slices"
	"time"

	cri "k8s.io/cri-api/pkg/apis/runtime/v1"

	"github.com/seatrial/seatrial/internal/image"
)

// StubExit is the command that makes a stub exit 0 at once. With any other it runs until it is stopped.
const StubExit = "seatrial:exit"

// isStub reports whether the container is only a state and a log, with no process and no files.
func (c *container) isStub() bool { return c.image.ID == image.StubID }

func (c *container) stubNotice() string {
	name := c.config.GetImage().GetUserSpecifiedImage()
	return fmt.Sprintf("the image %s is a stub, so the container %s runs nothing", name, c.config.GetMetadata().GetName())
}

// stubError refuses what needs the real program, so that a test cannot take silence for success.
func (c *container) stubError() error {
	return fmt.Errorf(`%s; for the real one, give it "stub: false" under "images" in seatrial.yaml`, c.stubNotice())
}

func (s *service) startStub(c *container) error {
	if err := c.console.log.open(); err != nil {
		s.finish(c, startFailedCode, "StartError", err.Error())
		return err
	}
	log := logStream{log: c.console.log, name: "stderr"}
	log.write([]byte("seatrial: "+c.stubNotice()+"\n"), true)
	c.update(func(state *containerState) {
		state.phase, state.started = cri.ContainerState_CONTAINER_RUNNING, time.Now().UnixNano()
	})
	if slices.Equal(c.config.GetCommand(), []string{StubExit}) {
		s.finish(c, 0, "Completed", "")
		return nil
	}
	c.stopStub = func() { s.finish(c, 0, "Completed", "") }
	return nil
}

// explainRefusal adds a stub of the pod to the error of a connection that it did not accept.
func (s *service) explainRefusal(box *sandbox, err error) error {
	for _, c := range s.containers.all() {
		if c.sandbox == box && c.isStub() && c.current().phase == cri.ContainerState_CONTAINER_RUNNING {
			return fmt.Errorf("%w; %s", err, c.stubNotice())
		}
	}
	return err
}
