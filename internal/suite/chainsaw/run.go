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
	namespaces namespaceLeases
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
	defer s.warnings.flush(emit, options.Verbose) // of files whose names were known only now
	var results []event.Result
	for repeat := range cmp.Or(options.RepeatCount, s.configuration.RepeatCount) {
		results = append(results, run.inSharedNamespace(ctx, repeat)...)
	}
	return results
}

// inSharedNamespace runs the tests while it holds the namespace that the
// configuration names, if any. Only a failure of that gets a result of its own.
func (u *suiteRun) inSharedNamespace(ctx context.Context, repeat int) []event.Result {
	shared := u.configuration.Namespace
	if shared.Name == "" || u.skipsRemaining() || ctx.Err() != nil {
		return u.runCases(ctx, repeat, "")
	}
	holder := testCase{Test: &spec.Test{At: input.Position{File: u.configFile, Line: 1}}}
	holder.listed = suite.Test{Name: "namespace " + shared.Name, File: input.Display(u.configFile)}
	r := u.newTestRun(holder, repeat)
	var results []event.Result
	if r.attempt(ctx, "set-up", holder.At, func() error { return r.enterNamespace(ctx, r.baseScope(), shared) }) {
		results = u.runCases(ctx, repeat, r.result.Namespace)
	}
	if r.cleanUp(ctx); len(r.result.Failures) > 0 {
		results = append(results, r.finish(ctx))
	}
	return results
}

func (u *suiteRun) runCases(ctx context.Context, repeat int, sharedNamespace string) []event.Result {
	results := make([]event.Result, len(u.cases))
	for i, c := range u.cases {
		if !c.Concurrent {
			results[i] = u.runCase(ctx, c, repeat, sharedNamespace)
		}
	}
	var group errgroup.Group
	group.SetLimit(u.options.Parallel)
	for i, c := range u.cases {
		if c.Concurrent {
			group.Go(func() error {
				results[i] = u.runCase(ctx, c, repeat, sharedNamespace)
				return nil
			})
		}
	}
	_ = group.Wait()
	return results
}

func (u *suiteRun) skipsRemaining() bool {
	return u.options.SkipRemaining || *u.options.FailFast && u.failed.Load()
}

func (u *suiteRun) runCase(ctx context.Context, c testCase, repeat int, sharedNamespace string) event.Result {
	r := u.newTestRun(c, repeat)
	switch {
	case c.Skip:
		r.result.SkipReason = "the test says skip: true"
	case ctx.Err() != nil:
		r.result.SkipReason = suite.Interrupted
	case u.skipsRemaining():
		r.result.SkipReason = suite.FailedFast
	default:
		u.emit(event.TestStarted{Suite: r.result.Suite, Name: r.result.Name})
		r.result.Namespace = sharedNamespace
		r.run(ctx)
		return r.finish(ctx)
	}
	u.emit(event.TestFinished{Result: r.result})
	return r.result
}
