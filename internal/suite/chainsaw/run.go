package chainsaw

import (
	"cmp"
	"context"
	"fmt"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/project/input"
	"github.com/seatrial/seatrial/internal/suite"
	"github.com/seatrial/seatrial/internal/suite/chainsaw/spec"
)

// suiteRun is what the tests of one run of a suite share.
type suiteRun struct {
	*Suite
	target     suite.Target
	options    suite.Options
	emit       event.Sink
	clusters   clusterCache
	namespaces sharedNamespaces
	failed     atomic.Bool
}

// Run runs the tests that are not concurrent one by one, and then the rest together.
func (s *Suite) Run(ctx context.Context, target suite.Target, options suite.Options, emit event.Sink) []event.Result {
	if len(s.cases) == 0 {
		return nil
	}
	if s.configFile != "" {
		emit(event.Note{Text: fmt.Sprintf("%s uses the configuration %s", s.Name(), input.Display(s.configFile))})
	}
	target.Env = target.EnvWith(s.entry.Env)
	options.Parallel = cmp.Or(options.Parallel, s.configuration.Parallel)
	options.FailFast = cmp.Or(options.FailFast, s.configuration.FailFast)
	run := &suiteRun{Suite: s, target: target, options: options, emit: emit}
	defer s.warnings.flush(emit, options.Verbose) // about files whose names are expressions
	var results []event.Result
	for repeat := range cmp.Or(options.RepeatCount, s.configuration.RepeatCount) {
		results = append(results, run.inSharedNamespace(ctx, repeat)...)
	}
	return results
}

// inSharedNamespace runs the tests while it holds the namespace that the
// configuration names, if any. If creating or deleting it fails, that is an extra result.
func (run *suiteRun) inSharedNamespace(ctx context.Context, repeat int) []event.Result {
	shared := run.configuration.Namespace
	if shared.Name == "" || run.skipsRemaining() || ctx.Err() != nil {
		return run.runCases(ctx, repeat, "")
	}
	holder := testCase{Test: &spec.Test{At: input.Position{File: run.configFile, Line: 1}}}
	holder.listed = suite.Test{Name: "namespace " + shared.Name, File: input.Display(run.configFile)}
	r := run.newTestRun(holder, repeat)
	var results []event.Result
	if r.attempt(ctx, "set-up", holder.At, func() error { return r.enterNamespace(ctx, r.baseScope(), shared) }) {
		results = run.runCases(ctx, repeat, r.result.Namespace)
	}
	r.cleanUp(ctx)
	if len(r.result.Failures) > 0 {
		results = append(results, r.finish(ctx))
	}
	return results
}

func (run *suiteRun) runCases(ctx context.Context, repeat int, namespace string) []event.Result {
	results := make([]event.Result, len(run.cases))
	suspects := make([]*testRun, len(run.cases))
	confirm := func(i int) {
		if suspects[i] != nil {
			results[i] = suspects[i].tryAgain(ctx, repeat, namespace)
			suspects[i] = nil
		}
	}
	for i, c := range run.cases {
		if !c.Concurrent {
			results[i], suspects[i] = run.runCase(ctx, c, repeat, namespace)
			confirm(i)
		}
	}
	var group errgroup.Group
	group.SetLimit(run.options.Parallel)
	for i, c := range run.cases {
		if c.Concurrent {
			group.Go(func() error {
				results[i], suspects[i] = run.runCase(ctx, c, repeat, namespace)
				return nil
			})
		}
	}
	_ = group.Wait()
	for i := range suspects {
		confirm(i)
	}
	return results
}

func (run *suiteRun) skipsRemaining() bool {
	return run.options.SkipRemaining || *run.options.FailFast && run.failed.Load()
}

// runCase returns the test's result or, if it needs a second try before it has one, its first run.
func (run *suiteRun) runCase(ctx context.Context, c testCase, repeat int, namespace string) (event.Result, *testRun) {
	r := run.newTestRun(c, repeat)
	switch {
	case c.Skip:
		r.result.SkipReason = "the test says skip: true"
	case ctx.Err() != nil:
		r.result.SkipReason = suite.Interrupted
	case run.skipsRemaining():
		r.result.SkipReason = suite.FailedFast
	default:
		run.emit(event.TestStarted{Suite: r.result.Suite, Name: r.result.Name})
		r.result.Namespace = namespace
		r.run(ctx)
		if len(r.suspicions) > 0 && len(r.result.Failures) == 0 {
			return event.Result{}, r
		}
		return r.finish(ctx), nil
	}
	run.emit(event.TestFinished{Result: r.result})
	return r.result, nil
}
