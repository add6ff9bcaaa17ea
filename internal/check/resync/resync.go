// Package resync finds events that an operator missed. A restart makes it look at
// everything again, so whatever it changes then, it should have changed before.
package resync

import (
	"context"
	"errors"
	"fmt"
	"slices"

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
}

// checker is both the check and its step hook.
type checker struct {
	check.Base
	tracker tracker
	// countGaps returns how often the journal has lost writes, and knownGaps is its last answer.
	countGaps func() int
	knownGaps int
	emit      event.Sink

	// noise has the fields that change with every restart.
	noise map[field]bool
	// suiteBegan is false if the run ended before it got to a suite.
	suiteBegan bool
	// verified counts the restarts whose outcome could fail a test.
	verified int
}

// New returns the check of --check-resync.
func New(options check.Options) check.Check {
	if !options.Resync {
		return nil
	}
	return &checker{noise: map[field]bool{}}
}

func (*checker) Requirements() check.Requirements {
	return check.Requirements{Flag: "--check-resync", Journal: true, Serial: true}
}

func (c *checker) Start(_ context.Context, run *check.Run) {
	c.tracker = operator.NewTracker(run.Client.Typed, run.Recorder)
	c.countGaps = run.Recorder.Gaps
	c.emit = run.Emit
}

// BeforeSuite finds the operators, and restarts them once so that no test is blamed for what came before.
func (c *checker) BeforeSuite(ctx context.Context, next check.Suite, hooks *suite.Hooks) error {
	c.suiteBegan = true
	found, err := c.discover(ctx, next)
	if err != nil {
		return err
	}
	c.emit(event.Note{Text: fmt.Sprintf("restarting %v after each step, with one test at a time", found)})
	hooks.Step = append(hooks.Step, c)
	operators, _, err := c.tracker.Settle(ctx)
	if err != nil {
		return err
	}
	return c.reset(ctx, operators)
}

func (c *checker) discover(ctx context.Context, next check.Suite) (operator.Set, error) {
	settings := next.Project.Resync
	isBuilt := func(image string) bool {
		_, built := next.GoImages.Running(image)
		return built
	}
	found, err := c.tracker.Discover(ctx, operator.Settings{Deployments: settings.Deployments, IsBuilt: isBuilt, Quiet: settings.Quiet})
	if err != nil {
		return nil, err
	}
	for _, name := range settings.Deployments {
		if !slices.ContainsFunc(found, func(o operator.Operator) bool { return o.String() == name }) {
			return nil, input.Errorf(settings.At, "--check-resync: there is no Deployment %s whose pods read from the API server", name)
		}
	}
	if len(found) == 0 {
		return nil, input.Errorf(settings.At,
			`--check-resync found no operator: no Deployment with a "go" image reads from the API server; `+
				`name one, as in "resync: {deployments: [NAMESPACE/NAME]}"`)
	}
	return found, nil
}

func (c *checker) Finish(ctx context.Context, _ *check.Report) error {
	if ctx.Err() != nil || !c.suiteBegan {
		return ctx.Err()
	}
	if c.verified == 0 {
		c.emit(event.Warning{Text: "--check-resync judged nothing: no step wrote what the operator reads"})
		return nil
	}
	c.emit(event.Note{Text: fmt.Sprintf("restarts that --check-resync judged: %d", c.verified)})
	return nil
}

func (*checker) Name() string { return "resync" }

func (*checker) Expectation() string { return "no missed event" }

func (c *checker) AfterStep(ctx context.Context) error { return c.restartIfTriggered(ctx, true) }

func (c *checker) AfterTest(ctx context.Context, verify bool) error {
	return c.restartIfTriggered(ctx, verify)
}

// restartIfTriggered restarts the operators if anything that they read has changed.
// With verify, it fails if they then change something.
func (c *checker) restartIfTriggered(ctx context.Context, verify bool) error {
	operators, stepWrites, err := c.tracker.Settle(ctx)
	if err != nil {
		return err
	}
	switch {
	case !slices.ContainsFunc(stepWrites, operators.IsTrigger):
		return nil
	case verify:
		return c.verify(ctx, operators, stepWrites)
	default:
		return c.reset(ctx, operators)
	}
}

// reset lets the operators catch up on whatever they have missed.
func (c *checker) reset(ctx context.Context, operators operator.Set) error {
	if _, err := c.restart(ctx, operators); err != nil {
		return err
	}
	c.knownGaps = c.countGaps()
	return nil
}

func (c *checker) verify(ctx context.Context, operators operator.Set, stepWrites []journal.Write) error {
	restartWrites, err := c.restart(ctx, operators)
	if err != nil {
		return err
	}
	if len(c.differences(restartWrites, operators)) > 0 {
		if err := c.learnNoise(ctx, operators); err != nil {
			return err
		}
	}
	c.verified++
	if gaps := c.countGaps(); gaps != c.knownGaps {
		c.knownGaps = gaps
		return errors.New("--check-resync cannot judge this step: the journal lost some of its writes")
	}
	changed := c.differences(restartWrites, operators)
	if len(changed) == 0 {
		return nil
	}
	late := changed[0].write
	if other, found := interference(restartWrites, late, operators); found {
		c.emit(event.Warning{Text: fmt.Sprintf("--check-resync cannot judge a change to %s, since %s wrote %s meanwhile",
			late.Object(), other.Writer(), other.Object())})
		return nil
	}
	return errors.New(describe(changed, missedTriggers(stepWrites, late, operators)))
}

// learnNoise restarts the operators again. Nothing has happened since the last restart,
// so whatever they change now is not a reaction to an event.
func (c *checker) learnNoise(ctx context.Context, operators operator.Set) error {
	writes, err := c.restart(ctx, operators)
	if err != nil {
		return err
	}
	for _, d := range netChanges(writes, operators) {
		c.noise[d.field()] = true
	}
	return nil
}

// differences returns what the operators' new pods changed, without known noise.
func (c *checker) differences(writes []journal.Write, operators operator.Set) []difference {
	return slices.DeleteFunc(netChanges(writes, operators), func(d difference) bool { return c.noise[d.field()] })
}

// restart returns the writes until the new pods have settled.
func (c *checker) restart(ctx context.Context, old operator.Set) ([]journal.Write, error) {
	if err := c.tracker.Restart(ctx); err != nil {
		return nil, fmt.Errorf("--check-resync cannot restart %v: %w", old, err)
	}
	_, writes, err := c.tracker.Settle(ctx)
	if err != nil {
		return nil, fmt.Errorf("--check-resync restarted %v: %w", old, err)
	}
	return writes, nil
}
