package loadaware

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"
)

func TestSlowdown(t *testing.T) {
	for loadavg, want := range map[string]float64{
		"9.00 9.00 9.00 1/300 4242\n":   1,
		"0.10 0.20 0.30 9/300 4242\n":   4,
		"0.10 0.20 0.30 999/999 4242\n": maxSlowdown,
		"":                              1,
	} {
		if got := slowdownIn(loadavg, 2); got != want {
			t.Errorf("%q: got %v, want %v", loadavg, got, want)
		}
	}
}

func TestATimeOutGrowsWithTheLoad(t *testing.T) {
	late := errors.New("too late")
	for slowdown, want := range map[float64]time.Duration{1: 10 * time.Second, 4: 40 * time.Second} {
		synctest.Test(t, func(t *testing.T) {
			start := time.Now()
			ctx, cancel := withTimeout(t.Context(), 10*time.Second, late, func() float64 { return slowdown })
			defer cancel()
			derived, cancelDerived := context.WithCancel(ctx)
			defer cancelDerived()
			<-derived.Done()
			if got := time.Since(start); got != want {
				t.Errorf("with a slowdown of %v it lasted %s, want %s", slowdown, got, want)
			}
			if !errors.Is(derived.Err(), context.DeadlineExceeded) || !errors.Is(context.Cause(derived), late) {
				t.Errorf("it ended with %v, because of %v", derived.Err(), context.Cause(derived))
			}
		})
	}
}

func TestACancelledContextHasNotTimedOut(t *testing.T) {
	parent, interrupt := context.WithCancel(t.Context())
	ctx, cancel := WithTimeout(parent, time.Hour)
	defer cancel()
	if err := ctx.Err(); err != nil {
		t.Fatal(err)
	}
	interrupt()
	if err := ctx.Err(); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
