package watchdog

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"
)

func neverAnswers(ctx context.Context) error {
	<-ctx.Done()
	return ctx.Err()
}

func TestOnlyTheTimeInWhichAProcessCouldAnswerCounts(t *testing.T) {
	const forever = time.Hour
	refuses := func(context.Context) error { return errors.New("refused") }
	for name, c := range map[string]struct {
		ping func(context.Context) error
		// each is every sample, with the CPU time that is used in one tick.
		each sample
		// lost is how long the watcher is suspended at each look.
		lost  time.Duration
		want  Condition
		after time.Duration
	}{
		"stopped on a busy machine":    {neverAnswers, sample{stopped, 0, 8}, 0, Stopped, 5 * time.Second},
		"frozen":                       {nil, sample{asleep, 0, 8}, 0, Silent, 5 * time.Second},
		"deadlocked":                   {neverAnswers, sample{asleep, time.Microsecond, 1}, 0, Silent, 5 * time.Second},
		"refusing":                     {refuses, sample{asleep, time.Microsecond, 1}, 0, Silent, 5 * time.Second},
		"deadlocked on a busy machine": {neverAnswers, sample{asleep, time.Microsecond, 4}, 0, Silent, 20 * time.Second},
		"in an endless loop":           {neverAnswers, sample{runnable, tick, 1}, 0, Silent, 50 * time.Second},
		"on a dead disk":               {neverAnswers, sample{waitingForDisk, 0, 1}, 0, Silent, 50 * time.Second},
		"out of sight":                 {neverAnswers, sample{}, 0, Silent, 50 * time.Second},
		"starved":                      {neverAnswers, sample{runnable, 0, 1}, 0, "", forever},
		"watched from a laptop asleep": {neverAnswers, sample{stopped, 0, 1}, forever / 2, "", forever},
		"idle, with its timers firing": {nil, sample{asleep, time.Microsecond, 1}, 0, "", tick},
		"gone":                         {neverAnswers, sample{gone, 0, 1}, 0, "", tick},
	} {
		synctest.Test(t, func(t *testing.T) {
			ctx, cancel := context.WithTimeout(t.Context(), forever)
			defer cancel()
			start, now := time.Now(), c.each
			fault := Process{Name: name, Ping: c.ping}.check(ctx, 5*time.Second, func() sample {
				pause(ctx, c.lost)
				now.cpuTime += c.each.cpuTime
				return now
			})
			if took := time.Since(start); fault.Condition != c.want || took != c.after {
				t.Errorf("%s: got %q after %s, want %q after %s", name, fault.Condition, took, c.want, c.after)
			}
		})
	}
}

func TestAProcessThatGoesOnIsWellAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		ping := neverAnswers
		var counts []int
		Watch(ctx, func() []Process { return []Process{{Name: "it", Ping: ping}} }, func(faults []Fault) {
			ping = func(context.Context) error { return nil }
			if counts = append(counts, len(faults)); len(counts) == 2 {
				cancel()
			}
		})
		if counts[0] != 1 || counts[1] != 0 {
			t.Errorf("the rounds had %v faults, want 1 and then 0", counts)
		}
	})
}
