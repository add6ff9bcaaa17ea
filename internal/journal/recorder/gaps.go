package recorder

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"
)

// Reason says why writes are missing, as a clause.
type Reason string

// The reasons for a Gap.
const (
	FellBehind   Reason = "seatrial fell behind the API server"
	Disconnected Reason = "seatrial could not read them from the API server"
	Full         Reason = "a run keeps only its first 200,000, and at most 64 MiB"
)

// Gap is a span of time in which writes may be missing.
type Gap struct {
	From, To time.Time
	Reason   Reason
}

func (g Gap) String() string {
	return fmt.Sprintf("writes from %s to %s are missing, because %s", g.From.Format(time.TimeOnly), g.To.Format(time.TimeOnly), g.Reason)
}

// CheckComplete is like Sync, and also returns an error if writes between from and to may be missing.
// A check calls it before it concludes anything from the absence of a write.
func (r *Recorder) CheckComplete(ctx context.Context, from, to time.Time) error {
	if err := r.Sync(ctx); err != nil {
		return err
	}
	for _, gap := range r.Missing() {
		if !gap.From.After(to) && !gap.To.Before(from) {
			return fmt.Errorf("the journal is incomplete: %s", gap)
		}
	}
	return nil
}

// Missing returns the gaps so far, by their start. If the API server cannot be read now, one of them lasts until now.
func (r *Recorder) Missing() []Gap {
	r.mu.Lock()
	defer r.mu.Unlock()
	gaps := slices.Clone(r.gaps)
	if len(r.outages) > 0 {
		earliest := slices.MinFunc(slices.Collect(maps.Values(r.outages)), time.Time.Compare)
		gaps = append(gaps, Gap{From: earliest, To: time.Now(), Reason: Disconnected})
	}
	slices.SortStableFunc(gaps, func(a, b Gap) int { return a.From.Compare(b.From) })
	return gaps
}

// Gaps returns how often some writes were lost.
func (r *Recorder) Gaps() int {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.losses
}

// addGap extends an earlier gap that this one continues. It must be called with the lock held, as must the methods below.
func (r *Recorder) addGap(gap Gap) {
	r.losses++
	for i, earlier := range r.gaps {
		if earlier.Reason == gap.Reason && (gap.Reason == Full || !gap.From.After(earlier.To)) {
			r.gaps[i].From = slices.MinFunc([]time.Time{earlier.From, gap.From}, time.Time.Compare)
			r.gaps[i].To = gap.To
			return
		}
	}
	r.gaps = append(r.gaps, gap)
}

func (r *Recorder) beginOutage(source string, since time.Time) {
	if r.outages == nil {
		r.outages = map[string]time.Time{}
	}
	if _, begun := r.outages[source]; !begun {
		r.outages[source] = since
	}
}

// endOutage reports whether there was one.
func (r *Recorder) endOutage(source string) bool {
	_, begun := r.outages[source]
	delete(r.outages, source)
	return begun
}
