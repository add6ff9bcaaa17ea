// Package command runs a `run:` suite: one shell command that counts as one test.
package command

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/seatrial/seatrial/internal/config"
	"github.com/seatrial/seatrial/internal/event"
	"github.com/seatrial/seatrial/internal/input"
	"github.com/seatrial/seatrial/internal/process"
	"github.com/seatrial/seatrial/internal/suite"
)

var errTimedOut = errors.New("timed out")

// Suite is a shell command whose exit status is its verdict.
type Suite struct {
	spec config.Suite
	dir  string
}

var _ suite.Suite = (*Suite)(nil)

// New returns the suite that runs spec.Run in dir.
func New(spec config.Suite, dir string) *Suite {
	return &Suite{spec: spec, dir: dir}
}

// Name returns the suite's name.
func (s *Suite) Name() string { return s.spec.Name }

// Tests returns the one test, which is named after the suite.
func (s *Suite) Tests() []suite.Test {
	return []suite.Test{{Name: s.spec.Name, File: s.file(), Line: s.spec.At.Line}}
}

// Run runs the command and emits its output line by line.
func (s *Suite) Run(ctx context.Context, target suite.Target, _ suite.Options, emit event.Sink) []event.Result {
	result := event.Result{Suite: s.spec.Name, Name: s.spec.Name, Verdict: event.Passed, Started: time.Now()}
	emit(event.TestStarted{Suite: result.Suite, Name: result.Name})

	var output suite.Tail
	lines := emit.Lines(s.spec.Name)
	err := s.execute(ctx, target, io.MultiWriter(&output, lines))
	_ = lines.Close() // only emits the last line

	result.Elapsed, result.Output = time.Since(result.Started), output.String()
	if err != nil && ctx.Err() != nil {
		result.Verdict, result.SkipReason = event.Skipped, suite.Interrupted
	} else if err != nil {
		result.Verdict = event.Failed
		result.Failures = []event.Failure{{
			File: s.file(), Line: s.spec.At.Line, Elapsed: result.Elapsed, Message: s.explain(err),
		}}
	}
	emit(event.TestFinished{Result: result})
	return []event.Result{result}
}

func (s *Suite) execute(ctx context.Context, target suite.Target, output io.Writer) error {
	if s.spec.Timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, s.spec.Timeout, errTimedOut)
		defer cancel()
	}
	cmd := process.Shell(s.spec.Run)
	cmd.Dir, cmd.Env = s.dir, target.EnvWith(s.spec.Env)
	cmd.Stdout, cmd.Stderr = output, output
	return process.Run(ctx, cmd)
}

func (s *Suite) explain(err error) string {
	if errors.Is(err, errTimedOut) {
		return fmt.Sprintf("the command did not end within %s and was killed; raise the suite's timeout if it needs longer", s.spec.Timeout)
	}
	return fmt.Sprintf("the command failed: %v", err)
}

func (s *Suite) file() string {
	if s.spec.At.File == "" {
		return ""
	}
	return input.Display(s.spec.At.File)
}
