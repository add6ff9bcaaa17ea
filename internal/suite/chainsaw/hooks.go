package chainsaw

import (
	"context"
	"slices"
	"time"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/project/input"
	"github.com/seatrial/seatrial/internal/suite"
)

// afterStep calls the step hooks for the step that has ended, if any, and reports whether
// the test goes on. It is called only once the assertions that follow that step have had
// their time, so that no hook disturbs an operator that they are still waiting for.
func (r *testRun) afterStep(ctx context.Context) bool {
	step := r.pendingStep
	r.pendingStep = nil
	if step == nil {
		return true
	}
	for _, hook := range r.options.Hooks.Step {
		if !r.isVerifiedBy(hook) {
			continue
		}
		if !r.runHook(ctx, hook, step.Name, step.At, func() error { return hook.AfterStep(ctx) }) {
			return false
		}
	}
	return true
}

// afterTest calls every step hook, even for a test that has failed or opted out,
// so that what this test left is not held against the next.
func (r *testRun) afterTest(ctx context.Context) {
	for _, hook := range r.options.Hooks.Step {
		verify := r.isVerifiedBy(hook)
		r.runHook(ctx, hook, "clean-up", r.test.At, func() error { return hook.AfterTest(ctx, verify) })
	}
}

func (r *testRun) isVerifiedBy(hook suite.StepHook) bool {
	return len(r.result.Failures) == 0 && !slices.Contains(r.test.Annotations.DisabledChecks, hook.Name())
}

// runHook records a hook's call as an operation of the test, and reports whether it passed.
func (r *testRun) runHook(ctx context.Context, hook suite.StepHook, step string, at input.Position, call func() error) bool {
	started := time.Now()
	passed := r.attempt(ctx, step, at, call)
	// The hook's time must not count as the operator's reaction time.
	r.lastChange = time.Time{}
	r.result.Operations = append(r.result.Operations, event.Operation{
		Step: step, Verb: "check " + hook.Name(), Started: started, Elapsed: time.Since(started), Failed: !passed,
	})
	return passed
}
