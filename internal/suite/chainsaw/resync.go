package chainsaw

import (
	"context"
	"time"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/project/input"
)

// checkResync judges the step that has ended, if any, and reports whether the test
// goes on. It is called only once the assertions that follow that step have had
// their time, so an operator that they wait for is not taken for one that missed it.
func (r *testRun) checkResync(ctx context.Context) bool {
	step := r.unchecked
	if r.unchecked = nil; step == nil || !r.judgesResync() {
		return true
	}
	return r.resync(ctx, step.Name, step.At, true)
}

// leaveResynced keeps what a test left from being held against the next, even if it is not judged.
func (r *testRun) leaveResynced(ctx context.Context) {
	if r.options.Resync != nil {
		r.resync(ctx, "clean-up", r.test.At, r.judgesResync())
	}
}

func (r *testRun) judgesResync() bool {
	return r.options.Resync != nil && len(r.result.Failures) == 0 && !r.test.Demands.NoResync
}

func (r *testRun) resync(ctx context.Context, step string, at input.Position, judge bool) bool {
	started := time.Now()
	passed := r.attempt(ctx, step, at, func() error { return r.options.Resync(ctx, judge) })
	r.changed = time.Time{}
	r.result.Operations = append(r.result.Operations, event.Operation{Step: step, Verb: "check resync", Started: started, Elapsed: time.Since(started), Failed: !passed})
	return passed
}
