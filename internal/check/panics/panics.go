// Package panics reports the panics and uncaught exceptions in the components' logs. Most
// operators recover from them and carry on, so no restart gives them away.
package panics

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/sys/loadaware"
)

// finishTimeout bounds the reading of the logs' last lines.
const finishTimeout = 20 * time.Second

type checker struct {
	check.Base
	fail  bool
	run   *check.Run
	tally tally

	stopWatch context.CancelFunc
	watch     sync.WaitGroup
	// followers belongs to the watch until that has stopped.
	followers map[types.UID][]*follower
	following sync.WaitGroup
}

// New returns the check, which is always on. A panic is a warning unless the options make it a failure.
func New(options check.Options) check.Check {
	return &checker{fail: options.FailOnRestart, followers: map[types.UID][]*follower{}}
}

// Start returns once it knows the components' pods, so that a test cannot replace one unseen.
func (c *checker) Start(ctx context.Context, run *check.Run) {
	c.run = run
	watching, stop := context.WithCancel(ctx)
	c.stopWatch = stop
	listed := make(chan struct{})
	markListed := sync.OnceFunc(func() { close(listed) })
	c.watch.Go(func() {
		defer markListed()
		atStart := true
		// The watch ends only with its context, or if pods may not be listed, which Finish reports.
		_ = run.WatchComponentPods(watching, func(pods []*corev1.Pod) bool {
			c.update(ctx, pods, atStart)
			atStart = false
			markListed()
			return false
		})
	})
	<-listed
}

// update gives each container of the components' pods a follower, and retires those of the pods that are gone.
func (c *checker) update(ctx context.Context, pods []*corev1.Pod, atStart bool) {
	present := map[types.UID]bool{}
	for _, pod := range pods {
		// The built-in cert-manager's pods have no node, and no log.
		if pod.Spec.NodeName == "" {
			continue
		}
		present[pod.UID] = true
		if c.followers[pod.UID] == nil {
			c.follow(ctx, pod, atStart)
		}
		for _, f := range c.followers[pod.UID] {
			f.update(pod)
		}
	}
	for uid, followers := range c.followers {
		if present[uid] {
			continue
		}
		for _, f := range followers {
			f.retire()
		}
		delete(c.followers, uid)
	}
}

func (c *checker) follow(ctx context.Context, pod *corev1.Pod, atStart bool) {
	for _, container := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
		f := newFollower(ctx, c.run, pod, container.Name, &c.tally)
		if atStart {
			f.ignoreEnded()
		}
		c.followers[pod.UID] = append(c.followers[pod.UID], f)
		c.following.Go(f.follow)
	}
}

// Finish must come after that of the check for restarts.
func (c *checker) Finish(ctx context.Context, report *check.Report) error {
	if err := c.readToEnd(ctx); err != nil && ctx.Err() == nil && !report.Incomplete {
		c.run.Emit(event.Warning{Text: fmt.Sprintf("a component's panics may have been missed: %v", err)})
	}
	var messages []string
	for _, warning := range c.tally.describe(report.Restarted, c.run.Secrets.Mask) {
		if c.fail {
			messages = append(messages, strings.TrimSpace(warning.Text+"\n  "+strings.ReplaceAll(warning.Detail, "\n", "\n  ")))
		} else {
			c.run.Emit(warning)
		}
	}
	report.Fail("components", "no component panics", messages...)
	return nil
}

// readToEnd stops following, and asks for the rest of each log, since the watch and the streams may be behind.
func (c *checker) readToEnd(ctx context.Context) error {
	c.stopWatch()
	c.watch.Wait()
	ctx, cancel := loadaware.WithTimeout(ctx, finishTimeout)
	defer cancel()
	listErr := c.run.WatchComponentPods(ctx, func(pods []*corev1.Pod) bool {
		c.update(ctx, pods, false)
		return true
	})
	var remaining []*follower
	for _, followers := range c.followers {
		for _, f := range followers {
			f.stop()
			remaining = append(remaining, f)
		}
	}
	c.following.Wait()

	errs := make([]error, len(remaining))
	for i, f := range remaining {
		c.following.Go(func() { errs[i] = f.readRest(ctx) })
	}
	c.following.Wait()
	// The others are most likely for the same reason.
	for _, err := range append([]error{listErr}, errs...) {
		if err != nil {
			return err
		}
	}
	return nil
}
