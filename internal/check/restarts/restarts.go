// Package restarts reports the components' containers that end without being asked to,
// as after a panic.
package restarts

import (
	"context"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/kube/diagnose"
	"github.com/seatrial/seatrial/internal/sys/loadaware"
)

const (
	shownLogLines  = 10
	requestTimeout = 10 * time.Second
)

type checker struct {
	check.Base
	fail      bool
	run       *check.Run
	detector  *detector
	stopWatch context.CancelFunc
	watch     sync.WaitGroup
}

// New returns the check, which is always on. A restart is a warning unless the options make it a failure.
func New(options check.Options) check.Check { return &checker{fail: options.FailOnRestart} }

// Start returns once it knows the restarts that happened before the run, which do not count.
func (c *checker) Start(ctx context.Context, run *check.Run) {
	c.run = run
	c.detector = newDetector(c.readLog)
	ctx, c.stopWatch = context.WithCancel(ctx)
	listed := make(chan struct{})
	markListed := sync.OnceFunc(func() { close(listed) })
	c.watch.Go(func() {
		defer markListed()
		first := true
		// The watch ends only with ctx, or if pods may not be read.
		_ = run.WatchComponentPods(ctx, func(pods []*corev1.Pod) bool {
			if first {
				c.detector.ignorePast(pods)
			} else {
				c.detector.observe(ctx, pods)
			}
			first = false
			markListed()
			return false
		})
	})
	<-listed
}

// Finish lists the pods once more, since the watch may be behind.
func (c *checker) Finish(ctx context.Context, report *check.Report) error {
	c.stopWatch()
	c.watch.Wait()
	ctx, cancel := loadaware.WithTimeout(ctx, requestTimeout)
	defer cancel()
	// If this fails, what the watch saw is still worth reporting.
	_ = c.run.WatchComponentPods(ctx, func(pods []*corev1.Pod) bool {
		c.detector.observe(ctx, pods)
		return true
	})
	for _, r := range c.detector.restarts {
		report.Restarted = append(report.Restarted, r.container)
	}
	descriptions := c.detector.describe()
	if c.fail {
		report.Fail("components", "no component restarts", descriptions...)
		return nil
	}
	for _, description := range descriptions {
		c.run.Emit(event.Warning{Text: description})
	}
	return nil
}

// readLog outlasts ctx, so that the end of the watch does not cut it short.
func (c *checker) readLog(ctx context.Context, pod *corev1.Pod, container string, previous bool) []string {
	ctx, cancel := loadaware.WithTimeout(context.WithoutCancel(ctx), requestTimeout)
	defer cancel()
	return diagnose.LogExcerpt(ctx, c.run.Client, pod, container, previous, shownLogLines)
}
