// Package resync finds events that an operator missed. A restart makes it look at
// everything again, so whatever it changes then, it should have changed before.
package resync

import (
	"context"
	"errors"
	"fmt"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/api/journal"
	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/operator"
	"github.com/seatrial/seatrial/internal/project/input"
	"github.com/seatrial/seatrial/internal/suite"
)

// tracker is an operator.Tracker, or a test's fake.
type tracker interface {
	Discover(ctx context.Context, settings operator.Settings) (operator.Set, error)
	Restart(ctx context.Context) error
	Settle(ctx context.Context) (operator.Set, []journal.Write, error)
	SettleUntil(ctx context.Context, enough func([]journal.Write) bool) (operator.Set, []journal.Write, error)
}

// checker is both the check and its step hook.
type checker struct {
	check.Base
	tracker tracker
	metrics *operator.Metrics
	barrier barrier
	// countGaps returns how often the journal has lost writes, and knownGaps is its last answer.
	countGaps func() int
	knownGaps int
	emit      event.Sink

	// noise has the fields that change with every restart.
	noise map[field]bool
	// sinceRestart has the writes since the operators last settled after a restart.
	sinceRestart []journal.Write
	// verified counts the restarts whose outcome could fail a test.
	verified int
}

var _ suite.ParallelHook = (*checker)(nil)

// New returns the check of --check-resync.
func New(options check.Options) check.Check {
	if !options.Resync {
		return nil
	}
	return &checker{noise: map[field]bool{}}
}

func (*checker) Requirements() check.Requirements {
	return check.Requirements{Flag: "--check-resync", Journal: true}
}

func (c *checker) Start(_ context.Context, run *check.Run) {
	c.metrics = operator.NewMetrics(run.Client)
	c.tracker = operator.NewTracker(run.Client.Typed, run.Recorder, c.metrics)
	c.countGaps = run.Recorder.Gaps
	c.emit = run.Emit
}

// BeforeSuite finds the operators, and restarts them once so that no test is blamed for what came before.
func (c *checker) BeforeSuite(ctx context.Context, next check.Suite, hooks *suite.Hooks) error {
	found, err := c.discover(ctx, next)
	if err != nil {
		return err
	}
	c.emit(event.Note{Text: fmt.Sprintf("restarting %v after each step", found)})
	hooks.Step = append(hooks.Step, c)
	operators, _, err := c.tracker.Settle(ctx)
	if err != nil {
		return err
	}
	// Whatever changes now is likely to change with every restart, so that is tried before any waiting.
	_, _, err = c.restartTwice(ctx, operators, false)
	c.knownGaps = c.countGaps()
	return err
}

func (c *checker) discover(ctx context.Context, next check.Suite) (operator.Set, error) {
	settings := next.Project.Resync
	isBuilt := func(image string) bool {
		_, built := next.GoImages.Running(image)
		return built
	}
	found, err := c.tracker.Discover(ctx, operator.Settings{
		Deployments: settings.Deployments, IsBuilt: isBuilt, Quiet: settings.Quiet, Patience: settings.Patience,
	})
	if err != nil {
		return nil, err
	}
	if err := found.Validate(settings.Deployments, isBuilt, "--check-resync", "resync"); err != nil {
		return nil, input.Errorf(settings.At, "%v", err)
	}
	return found, nil
}

func (c *checker) Finish(ctx context.Context, report *check.Report) error {
	if c.metrics != nil {
		c.metrics.Close(ctx)
	}
	switch {
	case c.verified > 0:
		c.emit(event.Note{Text: fmt.Sprintf("restarts that --check-resync judged: %d", c.verified)})
	case report.Incomplete:
		report.NothingJudged("--check-resync", "the run ended before it had judged a restart")
	default:
		report.NothingJudged("--check-resync", "no step of a passing test that it may check wrote what the operator reads")
	}
	return ctx.Err()
}

func (*checker) Name() string { return "resync" }

func (*checker) Expectation() string { return "no missed event" }

// AfterStep and AfterTest serve a format that runs one test at a time, and cannot run it again.
func (c *checker) AfterStep(ctx context.Context) error { return c.AfterTest(ctx, true) }

func (c *checker) AfterTest(ctx context.Context, verify bool) error {
	found, err := c.stopAlone(ctx, &stop{verify: verify})
	if found == nil {
		return err
	}
	return c.report(found)
}

// Join makes the restarts wait for one more test.
func (c *checker) Join(owns func(journal.Write) bool) suite.StepHook {
	c.barrier.join()
	return &firstTry{checker: c, owns: owns, suspected: map[int]*finding{}}
}

// stopAlone is for a test that has not joined, and so must be the only one that runs.
func (c *checker) stopAlone(ctx context.Context, s *stop) (*finding, error) {
	s.owns = func(journal.Write) bool { return true }
	c.judge(ctx, []*stop{s})
	return s.finding, s.err
}

// report returns a finding as the test's failure, or warns if something else may have caused it.
func (c *checker) report(found *finding) error {
	if found.doubt != "" {
		c.emit(event.Warning{Text: found.doubt})
		return nil
	}
	return errors.New(found.message)
}
