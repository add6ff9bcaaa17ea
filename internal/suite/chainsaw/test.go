package chainsaw

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/seatrial/seatrial/internal/event"
	"github.com/seatrial/seatrial/internal/input"
	"github.com/seatrial/seatrial/internal/process"
	"github.com/seatrial/seatrial/internal/suite"
	"github.com/seatrial/seatrial/internal/suite/chainsaw/spec"
)

var errTimedOut = errors.New("timed out")

// testRun is one run of one test.
type testRun struct {
	test      spec.Test
	target    suite.Target
	namespace string
	failures  []event.Failure
	output    suite.Tail
	// undo runs in reverse when the test is over.
	undo []func(context.Context)
	// processes holds what scripts left in the background.
	processes []*process.Group
}

func (r *testRun) run(ctx context.Context, id int) {
	defer r.cleanUp(ctx)
	var s scope
	ready := r.attempt(ctx, "set-up", r.test.At, func() (err error) {
		s, err = r.setUp(ctx, id)
		return err
	})
	for i := 0; ready && i < len(r.test.Steps); i++ {
		step := r.test.Steps[i]
		step.Name = cmp.Or(step.Name, fmt.Sprintf("step-%d", i+1))
		ready = r.runStep(ctx, step, s.bind("step", stepInfo{Id: i + 1}))
	}
}

func (r *testRun) setUp(ctx context.Context, id int) (scope, error) {
	s := defaultScope().configured(r.test.Settings)
	// For Chainsaw's x_k8s functions. It makes no request until it is used.
	lookups, err := client.New(r.target.Client.REST, client.Options{})
	if err != nil {
		return s, err
	}
	s = s.bind("client", lookups).bind("config", r.target.Client.REST).bind("values", map[string]any{})
	s = s.bind("test", testInfo{Id: id, Metadata: r.test.Metadata})
	if err := r.makeNamespace(ctx, s); err != nil {
		return s, err
	}
	return s.bind("namespace", r.namespace).enter(ctx, r.test.Settings)
}

// runStep reports whether the test goes on.
func (r *testRun) runStep(ctx context.Context, step spec.Step, s scope) bool {
	entered := r.attempt(ctx, step.Name, r.test.At, func() (err error) {
		s, err = s.enter(ctx, step.Settings)
		return err
	})
	if !entered {
		return false
	}
	if !s.skipDelete {
		// Registered first, so it runs after the step's objects are deleted.
		r.undo = append(r.undo, func(ctx context.Context) { r.runAll(ctx, step.Name+" (cleanup)", step.Cleanup, s) })
	}
	failuresBefore, goOn := len(r.failures), true
	for i := 0; goOn && i < len(step.Try); i++ {
		var passed bool
		s, passed = r.runOperation(ctx, step.Name, i, step.Try[i], s)
		goOn = passed || step.Try[i].ContinueOnError && ctx.Err() == nil
	}
	if len(r.failures) > failuresBefore {
		r.runAll(ctx, step.Name+" (catch)", slices.Concat(r.test.Catch, step.Catch), s)
	}
	r.runAll(ctx, step.Name+" (finally)", step.Finally, s)
	return goOn
}

// runAll runs every operation, whatever fails.
func (r *testRun) runAll(ctx context.Context, step string, operations []spec.Operation, s scope) {
	for i, op := range operations {
		if ctx.Err() == nil {
			s, _ = r.runOperation(ctx, step, i, op, s)
		}
	}
}

// attempt records work's failure, and reports whether there was none.
func (r *testRun) attempt(ctx context.Context, step string, at input.Position, work func() error) bool {
	start := time.Now()
	err := work()
	if err == nil {
		return true
	}
	if ctx.Err() != nil {
		return false // It was cut short, which is not its failure.
	}
	r.failures = append(r.failures, event.Failure{Step: step, File: input.Display(at.File), Line: at.Line, Elapsed: time.Since(start), Message: err.Error()})
	return false
}

func (r *testRun) cleanUp(ctx context.Context) {
	for _, undo := range slices.Backward(r.undo) {
		undo(ctx)
	}
	for _, group := range r.processes {
		group.Kill()
	}
}
