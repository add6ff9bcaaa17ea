package limits

import "time"

// change is a write, with the bytes that are kept only to remember what came before it.
type change struct {
	revision uint64
	at       time.Time
	bytes    int64
}

// history accounts for the changes that a store remembers, oldest first.
type history struct {
	changes []change
	bytes   int64
	// horizon is the revision up to which the store is to forget, and forgotten is the size of all up to there.
	horizon   uint64
	forgotten int64
	// largeUntil is the time of the last change that the history had while it was large.
	largeUntil time.Time
}

func (h *history) add(c change) {
	if c.bytes > 0 {
		h.changes = append(h.changes, c)
		h.bytes += c.bytes
	}
}

// shrinkTo moves the horizon until at most limit bytes remain, but past no change that came after a time. It returns the bytes freed.
func (h *history) shrinkTo(limit int64, notAfter time.Time) int64 {
	var freed int64
	for h.bytes > limit && !h.changes[0].at.After(notAfter) {
		oldest := h.changes[0]
		h.changes = h.changes[1:]
		h.horizon = max(h.horizon, oldest.revision)
		h.bytes -= oldest.bytes
		freed += oldest.bytes
	}
	if len(h.changes) == 0 {
		h.changes = nil
	}
	h.forgotten += freed
	return freed
}

// expire leaves a small history alone, as Kubernetes does. Of a large one it drops every change up to a time,
// even once the rest is small: a few scattered objects would keep Go from returning the memory around them.
func (h *history) expire(small int64, notAfter time.Time) int64 {
	// Dropping the old changes does not make a history small while new ones keep coming.
	if h.bytes > small || h.bytes > small/8 && h.largeUntil.After(notAfter) {
		h.largeUntil = h.changes[len(h.changes)-1].at
	}
	if h.largeUntil.Before(notAfter) {
		notAfter = h.largeUntil
	}
	return h.shrinkTo(0, notAfter)
}
