// Package command runs a `run:` suite: a shell command, with the cases that it
// reports as JUnit, prints as `go test` does, or tells an agent in its test processes.
package command

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/project/config"
	"github.com/seatrial/seatrial/internal/project/input"
	"github.com/seatrial/seatrial/internal/suite"
)

// roundedTo is the precision of the durations that go test reports.
const roundedTo = 10 * time.Millisecond

// Suite is a shell command. It fails if the command or any of its cases does.
type Suite struct {
	spec    config.Suite
	dir     string
	dropped bool
	// kubernetes is the version that the project asks for, if any.
	kubernetes string
}

var _ suite.Suite = (*Suite)(nil)

// New returns the suite that runs spec.Run in dir.
func New(spec config.Suite, dir string) *Suite {
	return &Suite{spec: spec, dir: dir}
}

// Name returns the suite's name.
func (s *Suite) Name() string { return s.spec.Name }

// Tests returns one test, named after the suite: its cases are not known before it runs.
func (s *Suite) Tests() []suite.Test {
	if s.dropped {
		return nil
	}
	return []suite.Test{{Name: s.spec.Name, File: input.Display(s.spec.At.File), Line: s.spec.At.Line, IsCommand: true}}
}

// Narrow drops the suite's test unless keep accepts it.
func (s *Suite) Narrow(keep func(index int) bool) { s.dropped = s.dropped || !keep(0) }

// Run runs the command and emits its output line by line.
func (s *Suite) Run(ctx context.Context, target suite.Target, options suite.Options, emit event.Sink) []event.Result {
	if s.dropped {
		return nil
	}
	// The checks and the evidence are about the environment's cluster, which these tests do not use.
	if s.spec.Envtest {
		options.Hooks = suite.Hooks{}
	}
	failFast := options.FailFast != nil && *options.FailFast
	var results []event.Result
	for repeat := range max(options.RepeatCount, 1) {
		whole := s.Tests()[0].Result(s.Name(), repeat)
		finished := []event.Result{whole}
		switch {
		case ctx.Err() != nil:
			finished[0].SkipReason = suite.Interrupted
		case options.SkipRemaining || failFast && event.AnyFailed(results):
			finished[0].SkipReason = suite.FailedFast
		default:
			emit(event.TestStarted{Suite: whole.Suite, Name: whole.Name})
			finished = s.runOnce(ctx, target, options.Hooks.Step, whole, repeat, emit)
			investigate(ctx, target, options, whole, finished)
			emit(event.TestReplaced{Suite: whole.Suite, Name: whole.Name})
		}
		for _, result := range finished {
			emit(event.TestFinished{Result: result})
		}
		results = append(results, finished...)
	}
	return results
}

// investigate examines the cluster once, after the command has ended, and attaches the
// diagnosis to the first failure. Later failures get only the causes that their text shows.
func investigate(ctx context.Context, target suite.Target, options suite.Options, whole event.Result, results []event.Result) {
	i := slices.IndexFunc(results, func(r event.Result) bool { return r.Verdict == event.Failed })
	if i < 0 || ctx.Err() != nil {
		return
	}
	for _, later := range results[i+1:] {
		if len(later.Failures) > 0 {
			later.Failures[0].Causes = options.Hooks.Explain(later.Failures[0].Message + later.Output)
		}
	}
	first := &results[i]
	failure := suite.FailureContext{Client: target.Client, Message: first.Failures[0].Message + "\n" + first.Output}
	failure.Alone = timeAlone(i, results, whole)
	diagnosis := options.Hooks.Investigate(ctx, whole, failure)
	first.Failures[0].Causes, first.Evidence = diagnosis.Causes, diagnosis.EvidenceDir
	options.Hooks.AfterFailedTest(ctx, *first)
	if options.Pause != nil {
		options.Pause(ctx, *first)
	}
}

// timeAlone returns when a case ran, if it has a time of its own and no other case ran beside it.
func timeAlone(i int, results []event.Result, whole event.Result) suite.Span {
	own := results[i]
	span := suite.Span{From: own.Started, To: own.Started.Add(own.Elapsed)}
	if keyOf(own) == keyOf(whole) {
		return span
	}
	if own.Started.Equal(whole.Started) {
		return suite.Span{}
	}
	for j, other := range results {
		isKin := other.Class == own.Class && (strings.HasPrefix(own.Name, other.Name+"/") || strings.HasPrefix(other.Name, own.Name+"/"))
		if j == i || isKin || isPackage(other) || other.Verdict == event.Skipped || keyOf(other) == keyOf(whole) {
			continue
		}
		// Go rounds a test's duration, so neighbours may seem to overlap a little.
		if other.Started.Add(roundedTo).Before(span.To) && other.Started.Add(other.Elapsed-roundedTo).After(span.From) {
			return suite.Span{}
		}
	}
	return span
}
