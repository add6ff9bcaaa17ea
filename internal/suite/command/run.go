package command

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/suite"
	"github.com/seatrial/seatrial/internal/suite/command/agent"
	"github.com/seatrial/seatrial/internal/suite/command/gosource"
	"github.com/seatrial/seatrial/internal/sys/process"
)

// commandRun is one run of a suite's command.
type commandRun struct {
	*Suite
	target suite.Target
	emit   event.Sink
	places places
	// whole is the result of the command itself.
	whole   event.Result
	between *boundaries
}

// outcome is what became of a command.
type outcome struct {
	exit   error
	output printed
	cases  []event.Result
	// problem is what fails the suite although no case shows it.
	problem error
}

// runOnce returns the cases that the command reported. It adds whole, the result of
// the command itself, if there are no cases or they do not explain its outcome.
func (s *Suite) runOnce(
	ctx context.Context, target suite.Target, hooks []suite.StepHook, whole event.Result, repeat int, emit event.Sink,
) []event.Result {
	between := &boundaries{hooks: hooks, emit: emit, whole: whole, processes: map[int]*testProcess{}}
	run := &commandRun{Suite: s, target: target, emit: emit, whole: whole, between: between}
	run.places = places{dir: s.dir, packages: gosource.Find(s.dir)}
	ended, err := run.execute(ctx)
	whole = run.whole
	whole.Elapsed = time.Since(whole.Started)
	whole.Streamed = true
	cases := ended.cases
	problem := errors.Join(err, ended.problem)
	interrupted := ctx.Err() != nil && (ended.exit != nil || err != nil)
	switch {
	case interrupted:
		whole.Verdict, whole.SkipReason = event.Skipped, suite.Interrupted
	case problem != nil:
		whole.Verdict = event.Failed
		whole.Failures = []event.Failure{{File: whole.File, Line: whole.Line, Elapsed: whole.Elapsed, Message: problem.Error()}}
	case event.AnyFailed(cases):
	default:
		whole.Verdict = event.Passed
		run.warn(s.doubts(ended.output, cases)...)
		if !slices.ContainsFunc(cases, func(r event.Result) bool { return !isPackage(r) }) && len(ended.output.fromText) > 0 {
			cases = nil // The packages say no more than the command's own result.
		}
	}
	reported := len(cases)
	between.afterCommand(ctx, problem != nil || event.AnyFailed(cases))
	cases = between.blame(cases, run.places)
	for i := range cases {
		completeCase(&cases[i], whole, repeat)
	}
	if interrupted || problem != nil || reported == 0 {
		return slices.Insert(cases, reported, whole)
	}
	return cases
}

func (r *commandRun) warn(texts ...string) {
	for _, text := range texts {
		r.emit(event.Warning{Text: text, File: r.whole.File, Line: r.whole.Line})
	}
}

// execute returns an error only if it could not get as far as the command.
func (r *commandRun) execute(ctx context.Context) (outcome, error) {
	scratch, err := os.MkdirTemp(r.target.Scratch, "command-")
	if err != nil {
		return outcome{}, err
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	env := r.target.EnvWith(r.spec.Env)
	agents, err := startAgents(ctx, agent.GoOptions{Dir: r.dir, Scratch: scratch, Env: env, Packages: r.places.packages}, r.between)
	if err != nil {
		return outcome{}, err
	}
	reports := r.expectReports(scratch)
	variables := reports.variables(env, r.spec.Env)
	maps.Copy(variables, agents.variables)

	reader := newOutputReader(r.places)
	ended := outcome{exit: r.runShell(ctx, r.target.EnvWith(variables), reader)}
	outdated := agents.stop()
	r.whole.Output = reader.shown.String()
	ended.output = reader.finish(ctx.Err() != nil)
	reported, reportErr := reports.read()
	ended.cases = mergeCases(ended.output, &agents.specs, reported, r.places, ctx.Err() != nil)
	if ended.exit == nil && (ended.output.reran || retries(r.spec.Run)) {
		var flaky []string
		if ended.cases, flaky = withoutRetried(ended.cases); len(flaky) > 0 {
			r.warn("failed at first, and passed when the command ran it again: " + strings.Join(flaky, ", "))
		}
	}
	ended.problem = errors.Join(r.unexplained(ended, len(reported) > 0), reportErr, outdated)
	return ended, nil
}

func (r *commandRun) runShell(ctx context.Context, env []string, reader *outputReader) error {
	lines := event.Sink(func(e event.Event) {
		if line, shown := reader.read(e.(event.Output).Line); shown {
			r.emit(event.Output{Source: r.Name(), Line: line})
		}
	}).Lines(r.Name())
	defer func() { _ = lines.Close() }() // only emits the last line
	ctx, cancel := r.between.timeout.start(ctx, r.spec.Timeout)
	defer cancel()
	cmd, err := r.command(env)
	if err != nil {
		return err
	}
	cmd.Dir = r.dir
	cmd.Stdout, cmd.Stderr = lines, lines
	return process.Run(ctx, cmd)
}

// unexplained returns how the command failed, unless a failed case already accounts for that.
func (r *commandRun) unexplained(ended outcome, hasReport bool) error {
	output := ended.output
	summary := output.gotestsumFailure
	if !hasReport {
		summary = cmp.Or(summary, output.pytestFailure)
	}
	if len(ended.cases) == 0 {
		summary = cmp.Or(summary, output.refusal)
	}
	if pipesTests.MatchString(r.spec.Run) && !retries(r.spec.Run) {
		summary = cmp.Or(summary, output.makeFailure)
	}
	switch {
	case errors.Is(ended.exit, errTimedOut):
		return fmt.Errorf("the command did not end within %s and was killed; raise the suite's timeout if it needs longer", r.spec.Timeout)
	case event.AnyFailed(ended.cases):
		return nil
	case ended.exit != nil:
		return fmt.Errorf("the command failed: %w", ended.exit)
	case summary != "":
		return fmt.Errorf("the command exited with status 0, but printed a failure: %s", summary)
	}
	return nil
}
