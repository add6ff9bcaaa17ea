package idle

import (
	"testing"
	"time"
)

func TestAProcessIsIdleAfterThreeQuietSecondsAndBusyAtOnce(t *testing.T) {
	var start time.Time
	process := detector{lastBusy: start}
	var allocated uint64
	for _, step := range []struct {
		second   time.Duration
		newBytes uint64
		want     transition
	}{
		{2, 2 << 20, unchanged},
		{4, 1 << 20, unchanged},
		{6, 1 << 20, becameIdle},
		{20, 1 << 20, unchanged},
		{21, 2 << 20, becameBusy},
		{22, 2 << 20, unchanged},
		{25, 0, unchanged},
		{26, 0, becameIdle},
	} {
		allocated += step.newBytes
		if got := process.observe(start.Add(step.second*time.Second), allocated); got != step.want {
			t.Errorf("at second %d: got %d, want %d", step.second, got, step.want)
		}
	}
}

func TestALargeHeapIsCollectedSooner(t *testing.T) {
	for megabytes, want := range map[uint64]int{0: 300, 100: 300, 160: 150, 200: 100, 300: 50, 4096: 50} {
		if got := gcPercentFor(megabytes << 20); got != want {
			t.Errorf("a heap of %d MiB may grow by %d%%, want %d%%", megabytes, got, want)
		}
	}
}
