package chainsaw

import (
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
	// lastChange is when the test last changed the cluster. It is zero after a deliberate delay.
	lastChange time.Time
	// pendingStep is the first step that has ended since the step hooks last ran.
	pendingStep *spec.Step
	stepHooks   []suite.StepHook
	// suspicions are the step hooks' reasons for a second try.
	suspicions []suspectedStep
	// provisional marks a second try that no hook has failed. Its other failures are not reported.
	provisional bool
	// cleanUps run in reverse order when the test is over.
	cleanUps []func(context.Context)
	// undeleted lists the objects whose deletion timed out.
	undeleted []types.UID
	// releases kill the processes and remove the files of scripts, after the cleanUps.
	releases []func()
}

func (run *suiteRun) newTestRun(c testCase, repeat int) *testRun {
	r := &testRun{suiteRun: run, test: c, result: c.listed.Result(run.Name(), repeat)}
	r.noteCluster(run.target.Client)
	return r
}

func (r *testRun) run(ctx context.Context) {
	r.joinHooks()
	defer r.afterTest(ctx)
	defer r.cleanUp(ctx)
	var s scope
	ready := r.attempt(ctx, "set-up", r.test.At, func() (err error) {
		s, err = r.setUp(ctx)
		return err
	})
	if ready {
		r.runSteps(ctx, s)
	}
	r.afterStep(ctx)
	if s.settings.DelayBeforeCleanup != nil && !*s.settings.SkipDelete {
		_ = pause(ctx, s.settings.DelayBeforeCleanup.Duration)
	}
}

func (r *testRun) runSteps(ctx context.Context, s scope) {
	for i, step := range r.test.Steps {
		if !r.runStep(ctx, step, s.bind("step", stepInfo{Id: i + 1})) {
			return
		}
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
	if err != nil {
		return s, err
	}
	s, err = r.configured(ctx, s, r.test.Settings)
	if err != nil {
		return s, err
	}
	if r.result.Namespace == "" || r.test.Namespace.Name != "" {
		inherited := r.configuration.Namespace
		inherited.Name = ""
		if err := r.enterNamespace(ctx, s, r.test.Namespace.Over(inherited)); err != nil {
			return s, err
		}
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
	// Registered first, so it runs after the step's objects are deleted. By then s has the step's outputs.
	r.cleanUps = append(r.cleanUps, func(ctx context.Context) { r.runAll(ctx, step.Name+" (cleanup)", step.Cleanup, s.asAdmin()) })
	var goOn bool
	s, goOn = r.runTry(ctx, step, s)
	if r.pendingStep == nil {
		r.pendingStep = &step
	}
	if len(step.Finally) > 0 && !r.afterStep(ctx) {
		goOn = false
	}
	if len(r.result.Failures) > 0 {
		s = r.runAll(ctx, step.Name+" (catch)", slices.Concat(r.configuration.Catch, r.test.Catch, step.Catch), s)
	}
	s = r.runAll(ctx, step.Name+" (finally)", step.Finally, s)
	return goOn
}

// runTry returns s with the outputs of the step's try block, and whether the test goes on.
func (r *testRun) runTry(ctx context.Context, step spec.Step, s scope) (scope, bool) {
	for i, op := range step.Try {
		onlyWaits := op.Verb.Checks() || op.Verb == spec.Wait
		if !onlyWaits && !r.afterStep(ctx) {
			return s, false
		}
		var passed bool
		s, passed = r.runOperation(ctx, step.Name, i, op, s)
		if !passed && (!op.ContinueOnError || ctx.Err() != nil) {
			return s, false
		}
	}
	return s, true
}

// runAll runs every operation, even after one has failed.
func (r *testRun) runAll(ctx context.Context, step string, operations []spec.Operation, s scope) scope {
	for i, op := range operations {
		if ctx.Err() != nil {
			break
		}
		s, _ = r.runOperation(ctx, step, i, op, s)
	}
	return s
}

func (r *testRun) cleanUp(ctx context.Context) {
	for _, cleanUp := range slices.Backward(r.cleanUps) {
		cleanUp(ctx)
	}
	for _, release := range r.releases {
		release()
	}
}

func (r *testRun) finish(ctx context.Context) event.Result {
	r.result.Elapsed = time.Since(r.result.Started)
	r.result.Output = r.output.String()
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
