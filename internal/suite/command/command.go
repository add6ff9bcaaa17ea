// Package command runs a `run:` suite: a shell command, with the cases that it
// reports as JUnit or as the output of `go test -json`.
package command

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/project/config"
	"github.com/seatrial/seatrial/internal/project/input"
	"github.com/seatrial/seatrial/internal/suite"
	"github.com/seatrial/seatrial/internal/sys/process"
)

var errTimedOut = errors.New("timed out")

// Suite is a shell command. It fails if the command or any of its cases does.
type Suite struct {
	spec    config.Suite
	dir     string
	dropped bool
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
	return []suite.Test{{Name: s.spec.Name, File: input.Display(s.spec.At.File), Line: s.spec.At.Line}}
}

// Narrow drops the suite's test unless keep accepts it.
func (s *Suite) Narrow(keep func(index int) bool) { s.dropped = s.dropped || !keep(0) }

// Run runs the command and emits its output line by line.
func (s *Suite) Run(ctx context.Context, target suite.Target, options suite.Options, emit event.Sink) []event.Result {
	if s.dropped {
		return nil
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
			finished = s.runOnce(ctx, target, whole, repeat, emit)
			finished = append(finished, afterTest(ctx, options.Hooks, whole, finished)...)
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

// runOnce returns the cases that the command reported. It adds whole, the result of
// the command itself, if there are no cases or they do not explain its outcome.
func (s *Suite) runOnce(ctx context.Context, target suite.Target, whole event.Result, repeat int, emit event.Sink) []event.Result {
	var output suite.Tail
	goTest := goTestReader{dir: s.dir}
	lines := event.Sink(func(e event.Event) {
		if line, shown := goTest.read(e.(event.Output).Line); shown {
			_, _ = io.WriteString(&output, line+"\n")
			emit(event.Output{Source: s.Name(), Line: line})
		}
	}).Lines(s.Name())
	reports := s.expectReports(target.Scratch)
	variables := reports.variables(target.EnvWith(s.spec.Env), s.spec.Env)
	exit := s.execute(ctx, target.EnvWith(variables), lines)
	_ = lines.Close() // only emits the last line

	fromJUnit, reportErr := reports.read()
	cases := mergeCases(goTest.results(ctx.Err() != nil), fromJUnit)
	for i := range cases {
		completeCase(&cases[i], whole, repeat)
	}
	whole.Elapsed = time.Since(whole.Started)
	whole.Output = output.String()
	whole.Streamed = true
	problem := errors.Join(s.unexplainedExit(exit, cases), reportErr)
	switch {
	case exit != nil && ctx.Err() != nil:
		whole.Verdict = event.Skipped
		whole.SkipReason = suite.Interrupted
	case problem != nil:
		whole.Verdict = event.Failed
		whole.Failures = []event.Failure{{File: whole.File, Line: whole.Line, Elapsed: whole.Elapsed, Message: problem.Error()}}
	case len(cases) > 0:
		return cases
	default:
		whole.Verdict = event.Passed
	}
	return append(cases, whole)
}

// unexplainedExit returns how the command failed, unless a failed case already accounts for that.
func (s *Suite) unexplainedExit(exit error, cases []event.Result) error {
	switch {
	case errors.Is(exit, errTimedOut):
		return fmt.Errorf("the command did not end within %s and was killed; raise the suite's timeout if it needs longer", s.spec.Timeout)
	case exit != nil && !event.AnyFailed(cases):
		return fmt.Errorf("the command failed: %w", exit)
	}
	return nil
}

func (s *Suite) execute(ctx context.Context, variables []string, output io.Writer) error {
	if s.spec.Timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, s.spec.Timeout, errTimedOut)
		defer cancel()
	}
	cmd := process.Shell(s.spec.Run)
	cmd.Dir, cmd.Env = s.dir, variables
	cmd.Stdout, cmd.Stderr = output, output
	return process.Run(ctx, cmd)
}

// mergeCases joins the cases from the output and from reports, which may overlap.
func mergeCases(streamed, reported []event.Result) []event.Result {
	known := map[caseKey]bool{}
	for _, result := range streamed {
		known[caseKey{class: result.Class, name: result.Name}] = true
	}
	cases := streamed
	for _, result := range reported {
		if !known[caseKey{class: result.Class, name: result.Name}] {
			cases = append(cases, result)
		}
	}
	return cases
}

// completeCase fills in what another tool's report does not say of a case.
func completeCase(result *event.Result, whole event.Result, repeat int) {
	result.Suite = whole.Suite
	result.Name = suite.Repeated(result.Name, repeat)
	result.Streamed = true
	result.Class = cmp.Or(result.Class, whole.Suite)
	if result.Started.IsZero() {
		result.Started = whole.Started
	}
	for i := range result.Failures {
		failure := &result.Failures[i]
		failure.Elapsed = result.Elapsed
		if failure.File == "" {
			failure.File, failure.Line = whole.File, whole.Line
		}
	}
}

// afterTest treats the whole command as one test. It returns a failed case for each step hook that fails.
func afterTest(ctx context.Context, hooks suite.Hooks, whole event.Result, cases []event.Result) []event.Result {
	var failed []event.Result
	for _, hook := range hooks.Step {
		result := whole
		result.Name = hook.Expectation() + " in " + whole.Name
		result.Verdict = event.Failed
		result.Started = time.Now()
		err := hook.AfterTest(ctx, !event.AnyFailed(cases))
		if err == nil || ctx.Err() != nil {
			continue
		}
		result.Failures = []event.Failure{{File: whole.File, Line: whole.Line, Elapsed: time.Since(result.Started), Message: err.Error()}}
		failed = append(failed, result)
	}
	return failed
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
	diagnosis := options.Hooks.Investigate(ctx, whole, failure)
	first.Failures[0].Causes, first.Evidence = diagnosis.Causes, diagnosis.EvidenceDir
	options.Hooks.AfterFailedTest(ctx, *first)
	if options.Pause != nil {
		options.Pause(ctx, *first)
	}
}
