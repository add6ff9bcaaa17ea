package host

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/seatrial/seatrial/internal/journal/recorder"
	"github.com/seatrial/seatrial/internal/kube"
)

const (
	pollInterval      = 40 * time.Millisecond
	interruptedStatus = 130
)

// attempt is one start of the command. The Runner's lock guards the fields after the first group.
type attempt struct {
	// wanted ends when the command is asked to stop.
	wanted  context.Context
	stop    context.CancelFunc
	began   time.Time
	sources sources

	// started is when it first made a request or listened.
	started time.Time
	// failure is set once it has exited without being asked to.
	failure string
	output  []byte
}

// begin returns nil if the command is not to run again.
func (r *Runner) begin(ctx context.Context) *attempt {
	a := &attempt{began: time.Now(), sources: r.readSources()}
	a.wanted, a.stop = context.WithCancel(ctx)
	r.update(func() {
		if r.closing {
			a.stop()
			a = nil
			return
		}
		r.current = a
		if a.sources.program != r.builtFrom.program {
			r.builtFrom = a.sources
		}
	})
	return a
}

func (r *Runner) end(a *attempt, status int, err error) (isStopped, hasStarted bool) {
	r.update(func() {
		isStopped, hasStarted = a.wanted.Err() != nil, !a.started.IsZero()
		if err != nil {
			a.failure = err.Error()
		} else if !isStopped {
			a.failure = fmt.Sprintf("it exited with status %d", status)
		}
	})
	return isStopped, hasStarted
}

// watchForStart tells a program that runs from one that is still being compiled.
func (c *container) watchForStart(ctx context.Context, a *attempt) {
	since := time.Now()
	err := kube.PollEvery(ctx, pollInterval, func() (bool, error) {
		activities, _ := recorder.PodActivity(ctx, c.Client) // The next poll may succeed.
		// The ports come second, since a server logs a connection that sends nothing.
		return activities[c.Deployment.Namespace+"/"+c.Pod].Last.After(since) || slices.ContainsFunc(c.ports, c.answers), nil
	})
	if err == nil {
		c.update(func() { a.started = time.Now() })
	}
}
