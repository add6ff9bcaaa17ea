package chainsaw

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/suite"
	"github.com/seatrial/seatrial/internal/suite/chainsaw/spec"
)

var errTimedOut = errors.New("timed out")

// testRun is one run of one test.
type testRun struct {
	*suiteRun
	test   testCase
	result event.Result
	output suite.Tail
	// failureContext is what the test has touched on the cluster that it used last.
	failureContext *suite.FailureContext
	// written holds what the last operation wrote, as the cluster answered.
	written []write
	// changed is when the test last wrote, until it idles on purpose.
	changed time.Time
	// unchecked is the first step that has ended since the step hooks last ran.
	unchecked *spec.Step
	// undo runs in reverse when the test is over.
	undo []func(context.Context)
	// held lists the objects whose deletion timed out.
	held []types.UID
	// leftovers are the processes and files of scripts.
	leftovers []func()
}

func (u *suiteRun) newTestRun(c testCase, repeat int) *testRun {
	r := &testRun{suiteRun: u, test: c, result: c.listed.Result(u.Name(), repeat)}
	r.actOn(u.target.Client)
	return r
}

func (r *testRun) run(ctx context.Context) {
	defer r.afterTest(ctx)
	defer r.cleanUp(ctx)
	var s scope
	ready := r.attempt(ctx, "set-up", r.test.At, func() (err error) {
		s, err = r.setUp(ctx)
		return err
	})
	for i := 0; ready && i < len(r.test.Steps); i++ {
		ready = r.runStep(ctx, r.test.Steps[i], s.bind("step", stepInfo{Id: i + 1}))
	}
	r.afterStep(ctx)
	if s.settings.DelayBeforeCleanup != nil && !*s.settings.SkipDelete {
		_ = pause(ctx, s.settings.DelayBeforeCleanup.Duration)
	}
}

// setUp keeps Chainsaw's order: a scenario's bindings may choose the cluster
// and the namespace, and the test's may use both.
func (r *testRun) setUp(ctx context.Context) (scope, error) {
	s := r.baseScope().bind("test", testInfo{Id: r.test.id, ScenarioId: r.test.scenarioID, Metadata: r.test.Metadata})
	if r.test.Invalid != nil {
		return s, r.test.Invalid
	}
	if r.result.Namespace != "" {
		s = s.bind("namespace", r.result.Namespace)
	}
	s, err := s.bindAll(ctx, r.test.scenario.Bindings)
	if err == nil {
		s, err = r.configured(ctx, s, r.test.Settings)
	}
	if err == nil && (r.result.Namespace == "" || r.test.Namespace.Name != "") {
		inherited := r.configuration.Namespace
		inherited.Name = ""
		err = r.enterNamespace(ctx, s, r.test.Namespace.Over(inherited))
	}
	if err != nil {
		return s, err
	}
	return s.bind("namespace", r.result.Namespace).bindAll(ctx, r.test.Bindings)
}

// runStep reports whether the test goes on.
func (r *testRun) runStep(ctx context.Context, step spec.Step, s scope) bool {
	entered := r.attempt(ctx, step.Name, step.At, func() (err error) {
		s, err = r.enter(ctx, s, step.Settings)
		return err
	})
	if !entered {
		return false
	}
	// Registered first, so it runs after the step's objects are deleted.
	r.undo = append(r.undo, func(ctx context.Context) { r.runAll(ctx, step.Name+" (cleanup)", step.Cleanup, s.asAdmin()) })
	goOn := true
	for i := 0; goOn && i < len(step.Try); i++ {
		if op := step.Try[i]; !op.Verb.Checks() && op.Verb != spec.Wait && !r.afterStep(ctx) {
			goOn = false
			break
		}
		var passed bool
		s, passed = r.runOperation(ctx, step.Name, i, step.Try[i], s)
		goOn = passed || step.Try[i].ContinueOnError && ctx.Err() == nil
	}
	if r.unchecked = cmp.Or(r.unchecked, &step); len(step.Finally) > 0 {
		goOn = r.afterStep(ctx) && goOn
	}
	if len(r.result.Failures) > 0 {
		s = r.runAll(ctx, step.Name+" (catch)", slices.Concat(r.configuration.Catch, r.test.Catch, step.Catch), s)
	}
	s = r.runAll(ctx, step.Name+" (finally)", step.Finally, s)
	return goOn
}

// runAll runs every operation, whatever fails.
func (r *testRun) runAll(ctx context.Context, step string, operations []spec.Operation, s scope) scope {
	for i, op := range operations {
		if ctx.Err() == nil {
			s, _ = r.runOperation(ctx, step, i, op, s)
		}
	}
	return s
}

func (r *testRun) cleanUp(ctx context.Context) {
	for _, undo := range slices.Backward(r.undo) {
		undo(ctx)
	}
	for _, remove := range r.leftovers {
		remove()
	}
}

func (r *testRun) finish(ctx context.Context) event.Result {
	r.result.Elapsed, r.result.Output = time.Since(r.result.Started), r.output.String()
	switch {
	case len(r.result.Failures) > 0:
		r.result.Verdict = event.Failed
		r.options.Hooks.AfterFailedTest(ctx, r.result)
	case ctx.Err() != nil:
		r.result.SkipReason = suite.Interrupted
	default:
		r.result.Verdict = event.Passed
	}
	r.emit(event.TestFinished{Result: r.result})
	return r.result
}

func pause(ctx context.Context, duration time.Duration) error {
	select {
	case <-ctx.Done():
	case <-time.After(duration):
	}
	return context.Cause(ctx)
}
