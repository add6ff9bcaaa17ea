// Package resync finds events that an operator missed. A restart makes it look at
// everything again, so whatever it changes then, it should have changed before.
package resync

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/journal"
	"github.com/seatrial/seatrial/internal/kube"
	"github.com/seatrial/seatrial/internal/project/config"
	"github.com/seatrial/seatrial/internal/project/input"
)

const (
	restartLimit = 2 * time.Minute
	lookEvery    = 50 * time.Millisecond
)

// Checker checks one run, one step at a time.
type Checker struct {
	Client   *kube.Client
	Journal  *journal.Recorder
	Settings config.Resync
	// IsBuilt tells the images that were built from Go.
	IsBuilt func(image string) bool
	Emit    event.Sink
	// Restarts counts those that were judged.
	Restarts int

	// seen is how many of the journal's writes have been looked at.
	seen, gaps int
	// noise has the fields that change with every restart.
	noise map[field]bool
}

// Begin finds the operators, and restarts them once to start from a clean slate.
func (c *Checker) Begin(ctx context.Context) error {
	limited, cancel := context.WithTimeout(ctx, restlessLimit)
	defer cancel()
	// One that is ready may not have made its first request yet.
	_ = kube.Poll(limited, func() (bool, error) {
		found, err := c.operators(limited)
		return len(found) >= max(1, len(c.Settings.Deployments)), err
	})
	found, err := c.operators(ctx)
	if err != nil {
		return err
	}
	for _, name := range c.Settings.Deployments {
		if !slices.ContainsFunc(found, func(o operator) bool { return o.String() == name }) {
			return input.Errorf(c.Settings.At, "--check-resync: there is no Deployment %s whose pods read from the API server", name)
		}
	}
	if len(found) == 0 {
		return input.Errorf(c.Settings.At, `--check-resync found no operator: no Deployment with a "go" image reads from the API server; name one, as in "resync: {deployments: [NAMESPACE/NAME]}"`)
	}
	c.Emit(event.Note{Text: fmt.Sprintf("restarting %v after each step, with one test at a time", found)})
	return c.check(ctx, false, true)
}

// Name is what a test opts out by.
func (*Checker) Name() string { return "resync" }

// Expectation names the case that fails after a command.
func (*Checker) Expectation() string { return "no missed event" }

// AfterStep restarts the operators if anything that they read has changed, and fails if they then change something.
func (c *Checker) AfterStep(ctx context.Context) error { return c.check(ctx, true, false) }

// AfterTest is like AfterStep, but without verify it accepts whatever they change.
func (c *Checker) AfterTest(ctx context.Context, verify bool) error {
	return c.check(ctx, verify, false)
}

func (c *Checker) check(ctx context.Context, judge, always bool) error {
	operators, earlier, err := c.settle(ctx)
	if err != nil {
		return err
	}
	if !always && !slices.ContainsFunc(earlier, operators.isNews) {
		return nil
	}
	first, err := c.restart(ctx, operators)
	if err != nil {
		return err
	}
	changed := c.lasting(first, operators)
	if len(changed) > 0 && judge {
		// Whatever a second restart changes too is no reaction to anything.
		second, err := c.restart(ctx, operators)
		if err != nil {
			return err
		}
		for _, again := range c.lasting(second, operators) {
			c.noise[again.field()] = true
		}
		changed = c.lasting(first, operators)
	}
	_, gaps := c.Journal.Writes()
	lost := gaps != c.gaps
	if c.gaps = gaps; !judge {
		return nil
	}
	if c.Restarts++; lost {
		return errors.New("--check-resync cannot judge this step: the journal lost some of its writes")
	}
	// An old pod that still changed something was not done.
	disturbs := func(write journal.Write) bool {
		return operators.isNews(write) || write.Real() && operators.hasPod(write.Pod)
	}
	if i := slices.IndexFunc(first, disturbs); len(changed) > 0 && i >= 0 && first[i].Time.Before(changed[0].write.Time) {
		c.Emit(event.Warning{Text: fmt.Sprintf("--check-resync cannot judge a change to %s, since %s wrote %s meanwhile", changed[0].write.Object(), first[i].Writer(), first[i].Object())})
		return nil
	}
	return describe(changed, earlier, operators)
}

// restart returns the writes until the new pods have settled.
func (c *Checker) restart(ctx context.Context, old operators) ([]journal.Write, error) {
	if err := c.replacePods(ctx); err != nil {
		return nil, fmt.Errorf("--check-resync cannot restart %v: %w", old, err)
	}
	_, writes, err := c.settle(ctx)
	if err != nil {
		return nil, fmt.Errorf("--check-resync restarted %v: %w", old, err)
	}
	return writes, nil
}
