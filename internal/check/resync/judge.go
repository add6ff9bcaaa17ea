package resync

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/seatrial/seatrial/internal/api/journal"
	"github.com/seatrial/seatrial/internal/operator"
)

// finding is what a restart left changed for one test.
type finding struct {
	changed []difference
	message string
	// doubt is set if something that happened during the restart may be the cause.
	doubt string
	// shared says that the restart also judged other tests.
	shared bool
}

// round is one restart, and what led up to it.
type round struct {
	operators      operator.Set
	before, during []journal.Write
	changed        []difference
}

// judge restarts the operators if anything that they read has changed, and gives each stop its outcome.
func (c *checker) judge(ctx context.Context, stops []*stop) {
	r, err := c.restartIfTriggered(ctx, stops)
	for _, s := range stops {
		s.err = err
	}
	if r == nil {
		return
	}
	gaps := c.countGaps()
	lostWrites := gaps != c.knownGaps
	c.knownGaps = gaps
	if slices.ContainsFunc(stops, func(s *stop) bool { return s.verify }) {
		c.verified++
	}
	for _, s := range stops {
		switch {
		case !s.verify:
		case lostWrites:
			s.err = errors.New("--check-resync cannot judge this step: the journal lost some of its writes")
		default:
			s.finding = r.findingFor(s, stops)
		}
	}
}

// restartIfTriggered returns nil if there was no need for a restart.
func (c *checker) restartIfTriggered(ctx context.Context, stops []*stop) (*round, error) {
	patient := stops[0].patient
	operators, writes, err := c.tracker.SettleUntil(ctx, func([]journal.Write) bool { return !patient })
	if err != nil {
		return nil, err
	}
	c.sinceRestart = append(c.sinceRestart, writes...)
	if patient {
		stops[0].unprompted = slices.DeleteFunc(writes, func(write journal.Write) bool { return !operators.Wrote(write) })
	}
	if !slices.ContainsFunc(c.sinceRestart, operators.IsTrigger) {
		return nil, nil
	}
	r := &round{operators: operators, before: c.sinceRestart}
	if r.during, r.changed, err = c.restartTwice(ctx, operators, true); err != nil {
		return nil, err
	}
	return r, nil
}

// restartTwice restarts the operators. If they change something, it restarts them again. Nothing has happened
// in between, so what they change both times is no reaction to an event. They get time to undo their changes,
// either before the second restart or after it. It returns the first restart's writes, and the differences that remain.
func (c *checker) restartTwice(ctx context.Context, old operator.Set, watchFirst bool) ([]journal.Write, []difference, error) {
	first, err := c.restart(ctx, old, func(writes []journal.Write) bool { return !watchFirst || len(c.differences(writes, old)) == 0 })
	if err != nil {
		return nil, nil, err
	}
	suspects := c.differences(first, old)
	if len(suspects) == 0 {
		return first, nil, nil
	}
	second, err := c.restart(ctx, old, func(writes []journal.Write) bool {
		again := c.differences(writes, old)
		if watchFirst {
			return allRepeat(again, suspects)
		}
		return allRepeat(again, suspects) && allRepeat(c.differences(slices.Concat(first, writes), old), again)
	})
	if err != nil {
		return nil, nil, err
	}
	lasting := c.differences(slices.Concat(first, second), old)
	for _, d := range c.differences(second, old) {
		// A field that is only late in changing back is no noise.
		if d.repeats(suspects) && d.repeats(lasting) {
			c.noise[d.field()] = true
		}
	}
	return first, slices.DeleteFunc(suspects, func(d difference) bool { return c.noise[d.field()] || !d.repeats(lasting) }), nil
}

func (c *checker) restart(ctx context.Context, old operator.Set, enough func([]journal.Write) bool) ([]journal.Write, error) {
	c.sinceRestart = nil
	if err := c.tracker.Restart(ctx); err != nil {
		return nil, fmt.Errorf("--check-resync cannot restart %v: %w", old, err)
	}
	_, writes, err := c.tracker.SettleUntil(ctx, enough)
	if err != nil {
		return nil, fmt.Errorf("--check-resync restarted %v: %w", old, err)
	}
	return writes, nil
}

// differences returns what the operators' new pods changed, without known noise.
func (c *checker) differences(writes []journal.Write, operators operator.Set) []difference {
	return slices.DeleteFunc(netChanges(writes, operators), func(d difference) bool { return c.noise[d.field()] })
}

// findingFor returns nil if the restart changed nothing that the test may be the cause of. A change is put down to
// the tests that own the object. If none of those has triggered the operator, any test may be the cause.
func (r *round) findingFor(s *stop, all []*stop) *finding {
	isActive := func(test *stop) bool {
		return slices.ContainsFunc(r.before, func(write journal.Write) bool { return test.owns(write) && r.operators.IsTrigger(write) })
	}
	others := slices.DeleteFunc(slices.Clone(all), func(other *stop) bool { return other == s || !isActive(other) })
	isOthers := func(write journal.Write) bool {
		return !s.owns(write) && slices.ContainsFunc(others, func(other *stop) bool { return other.owns(write) })
	}
	changed := slices.DeleteFunc(slices.Clone(r.changed), func(d difference) bool { return isOthers(d.write) })
	if len(changed) == 0 {
		return nil
	}
	late := changed[0].write
	triggers := missedTriggers(slices.DeleteFunc(slices.Clone(r.before), isOthers), late, r.operators)
	found := &finding{changed: changed, message: describe(changed, triggers), shared: len(all) > 1}
	if other, interfered := interference(r.during, late, r.operators); interfered {
		found.doubt = fmt.Sprintf("--check-resync cannot judge a change to %s, since %s wrote %s meanwhile",
			late.Object(), other.Writer(), other.Object())
	}
	return found
}
