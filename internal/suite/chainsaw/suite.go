// Package chainsaw runs tests in Chainsaw's format. Matching and templating are
// Chainsaw's own; the executor is ours, and waits on watches.
package chainsaw

import (
	"context"
	"fmt"
	"path/filepath"
	"runtime"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/seatrial/seatrial/internal/config"
	"github.com/seatrial/seatrial/internal/event"
	"github.com/seatrial/seatrial/internal/input"
	"github.com/seatrial/seatrial/internal/suite"
	"github.com/seatrial/seatrial/internal/suite/chainsaw/spec"
)

// Suite is the tests under one folder.
type Suite struct {
	config config.Suite
	tests  []spec.Test
	names  []string
}

var _ suite.Suite = (*Suite)(nil)

// Load reads and validates a suite's tests.
func Load(settings config.Suite) (*Suite, error) {
	tests, err := spec.Load(settings.Chainsaw, settings.At)
	if err != nil {
		return nil, err
	}
	return &Suite{config: settings, tests: tests, names: uniqueNames(settings.Chainsaw, tests)}, nil
}

// uniqueNames tells namesakes apart by folder, and failing that by number.
func uniqueNames(root string, tests []spec.Test) []string {
	count := map[string]int{}
	for _, test := range tests {
		count[test.Name]++
	}
	names, taken := make([]string, len(tests)), map[string]bool{}
	for i, test := range tests {
		base := test.Name
		if folder, err := filepath.Rel(root, test.Dir); count[base] > 1 && err == nil && folder != "." && filepath.IsLocal(folder) {
			base = fmt.Sprintf("%s (%s)", base, folder)
		}
		names[i] = base
		for n := 2; taken[names[i]]; n++ {
			names[i] = fmt.Sprintf("%s #%d", base, n)
		}
		taken[names[i]] = true
	}
	return names
}

// Name returns the suite's name.
func (s *Suite) Name() string { return s.config.Name }

// Tests lists the tests in the order of their files.
func (s *Suite) Tests() []suite.Test {
	listed := make([]suite.Test, len(s.tests))
	for i, test := range s.tests {
		listed[i] = suite.Test{Name: s.names[i], File: input.Display(test.At.File), Line: test.At.Line, Skipped: test.Skip}
	}
	return listed
}

// Run runs the tests that are not concurrent one by one, and then the rest together.
func (s *Suite) Run(ctx context.Context, target suite.Target, options suite.Options, emit event.Sink) []event.Result {
	target.Env = target.EnvWith(s.config.Env)
	results := make([]event.Result, len(s.tests))
	run := func(i int) {
		results[i] = s.runTest(ctx, i, target, emit)
		emit(event.TestFinished{Result: results[i]})
	}
	for i, test := range s.tests {
		if !test.Concurrent {
			run(i)
		}
	}
	if options.Parallel == 0 {
		options.Parallel = max(8, runtime.GOMAXPROCS(0))
	}
	var group errgroup.Group
	group.SetLimit(options.Parallel)
	for i, test := range s.tests {
		if test.Concurrent {
			group.Go(func() error {
				run(i)
				return nil
			})
		}
	}
	_ = group.Wait()
	return results
}

func (s *Suite) runTest(ctx context.Context, index int, target suite.Target, emit event.Sink) event.Result {
	test := s.tests[index]
	result := event.Result{Suite: s.Name(), Name: s.names[index], File: input.Display(test.At.File), Verdict: event.Skipped, Started: time.Now()}
	switch {
	case test.Skip:
		result.SkipReason = "the test says skip: true"
		return result
	case ctx.Err() != nil:
		result.SkipReason = suite.Interrupted
		return result
	}
	emit(event.TestStarted{Suite: result.Suite, Name: result.Name})
	r := &testRun{test: test, target: target}
	r.run(ctx, index+1)
	result.Elapsed, result.Failures, result.Output = time.Since(result.Started), r.failures, r.output.String()
	switch {
	case len(r.failures) > 0:
		result.Verdict = event.Failed
	case ctx.Err() != nil:
		result.SkipReason = suite.Interrupted
	default:
		result.Verdict = event.Passed
	}
	return result
}
