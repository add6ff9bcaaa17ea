package chainsaw

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/api/journal"
	"github.com/seatrial/seatrial/internal/kube"
	"github.com/seatrial/seatrial/internal/project/input"
	"github.com/seatrial/seatrial/internal/suite"
)

// joinHooks gives the test its step hooks, unless it is a second try and has them already.
func (r *testRun) joinHooks() {
	if r.stepHooks != nil {
		return
	}
	r.stepHooks = slices.Clone(r.options.Hooks.Step)
	for i, hook := range r.stepHooks {
		if parallel, ok := hook.(suite.ParallelHook); ok {
			r.stepHooks[i] = parallel.Join(r.owns)
		}
	}
}

// owns reports whether a write is in the test's namespace, or to a cluster-scoped object that the test has named.
func (r *testRun) owns(write journal.Write) bool {
	if write.Namespace != "" {
		return write.Namespace == r.result.Namespace
	}
	return slices.ContainsFunc(r.failureContext.Touched, func(query kube.Query) bool {
		return query.Name == write.Name && query.Resource.GroupResource().String() == write.Resource
	})
}

// afterStep calls the step hooks for the step that has ended, if any, and reports whether
// the test goes on. It is called only once the assertions that follow that step have had
// their time, so that no hook disturbs an operator that they are still waiting for.
func (r *testRun) afterStep(ctx context.Context) bool {
	step := r.pendingStep
	r.pendingStep = nil
	if step == nil {
		return true
	}
	for _, hook := range r.stepHooks {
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
	for _, hook := range r.stepHooks {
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
	passed := r.attempt(ctx, step, at, func() error {
		err := call()
		if suspicion, ok := errors.AsType[*suite.Suspicion](err); ok {
			r.suspicions = append(r.suspicions, suspectedStep{suspicion, at})
			return nil
		}
		if err != nil && len(r.result.Failures) == 0 {
			r.provisional = false
		}
		return err
	})
	// The hook's time must not count as the operator's reaction time.
	r.lastChange = time.Time{}
	r.result.Operations = append(r.result.Operations, event.Operation{
		Step: step, Verb: "check " + hook.Name(), Started: started, Elapsed: time.Since(started), Failed: !passed,
	})
	return passed
}
