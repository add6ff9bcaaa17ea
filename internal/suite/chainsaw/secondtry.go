package chainsaw

import (
	"context"
	"fmt"
	"slices"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/project/input"
	"github.com/seatrial/seatrial/internal/suite"
)

// suspectedStep is a step hook's suspicion, and the step after which it arose.
type suspectedStep struct {
	*suite.Suspicion
	at input.Position
}

// tryAgain runs a test that passed under suspicion once more, and returns its final
// result. No other test may be running.
func (r *testRun) tryAgain(ctx context.Context, repeat int, namespace string) event.Result {
	if ctx.Err() != nil {
		return r.finish(ctx)
	}
	if r.skipsRemaining() {
		r.result.SkipReason = suite.FailedFast
		r.emit(event.TestFinished{Result: r.result})
		return r.result
	}
	first := r.suspicions[0]
	r.emit(event.Note{Text: fmt.Sprintf("%s runs again by itself, to confirm what check %s saw", r.result.Name, first.SecondTry.Name())})
	second := r.newTestRun(r.test, repeat)
	second.result.Namespace = namespace
	second.provisional = true
	second.stepHooks = slices.Clone(r.options.Hooks.Step)
	for _, suspicion := range r.suspicions {
		i := slices.IndexFunc(second.stepHooks, func(hook suite.StepHook) bool { return hook.Name() == suspicion.SecondTry.Name() })
		second.stepHooks[i] = suspicion.SecondTry
	}
	second.run(ctx)
	if !second.provisional || len(second.result.Failures) == 0 {
		return second.finish(ctx)
	}
	// A test need not be able to run twice on one cluster.
	r.emit(event.Warning{
		Text: fmt.Sprintf("%s: check %s could not confirm what it saw, since the test failed when it ran again",
			r.result.Name, first.SecondTry.Name()),
		File: input.Display(first.at.File), Line: first.at.Line,
		Detail: first.Message + "\nthe second run failed with\n" + second.result.Failures[0].Message,
	})
	return r.finish(ctx)
}
