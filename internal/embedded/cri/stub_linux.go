package cri

import (
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/seatrial/seatrial/internal/api/imageset"
)

// StubExit is the command that makes a stub exit 0 at once. With any other it runs until it is stopped.
const StubExit = "seatrial:exit"

// isStub reports whether the container is only a state and a log, with no process and no files.
func (c *container) isStub() bool { return c.image.ID == imageset.StubID }

func (c *container) stubNotice() string {
	name := c.config.GetImage().GetUserSpecifiedImage()
	return fmt.Sprintf("the image %s is a stub, so the container %s runs nothing", name, c.config.GetMetadata().GetName())
}

func (s *service) startStub(c *container) error {
	if err := c.console.log.open(); err != nil {
		s.finish(c, startFailedCode, "StartError", err.Error())
		return err
	}
	log := logStream{log: c.console.log, name: "stderr"}
	log.write([]byte("seatrial: "+c.stubNotice()+"\n"), true)
	c.markRunning(time.Now())
	if slices.Equal(c.config.GetCommand(), []string{StubExit}) {
		s.finish(c, 0, "Completed", "")
		return nil
	}
	c.kill = sync.OnceFunc(func() { s.finish(c, 0, "Completed", "") })
	c.terminate = c.kill
	return nil
}

// explainRefusal takes the error of a connection that a pod refused, and adds that a container is a stub if one is.
func (s *service) explainRefusal(box *sandbox, err error) error {
	for _, c := range s.containersOf(box) {
		if c.isStub() && c.isRunning() {
			return fmt.Errorf("%w; %s", err, c.stubNotice())
		}
	}
	return err
}
