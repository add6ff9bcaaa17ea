package journal

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/seatrial/seatrial/internal/api/event"
)

// A hot loop is this many idle writes of one object, in a row and within this time.
const (
	hotWrites = 20
	hotWithin = 10 * time.Second
	// longestCycle is how far back a repeated change is looked for.
	longestCycle = 4
)

// HotLoops describes each object that pods write again and again, with no
// change, or only of times, or back and forth.
func HotLoops(writes []Write) []string {
	type history struct {
		recent   []string
		idle     []Write
		reported bool
	}
	var loops []string
	byObject := map[string]*history{}
	for _, write := range writes {
		if _, isAccount := Account(write.User); !isAccount && write.User != "" {
			continue
		}
		key := write.Resource + write.Object()
		h := cmp.Or(byObject[key], &history{})
		byObject[key] = h
		substance := fmt.Sprint(write.Verb, slices.DeleteFunc(slices.Clone(write.Changes), func(change event.Change) bool { return !IsReal(change) }))
		if write.Real() && !slices.Contains(h.recent, substance) {
			h.idle = nil
		} else {
			h.idle = append(h.idle[max(0, len(h.idle)+1-hotWrites):], write)
		}
		if write.Real() {
			h.recent = append(h.recent[max(0, len(h.recent)+1-longestCycle):], substance)
		}
		if len(h.idle) == hotWrites && write.Time.Sub(h.idle[0].Time) <= hotWithin && !h.reported {
			h.reported, loops = true, append(loops, describeLoop(h.idle))
		}
	}
	return loops
}

func describeLoop(idle []Write) string {
	writers, fields, how := map[string]bool{}, map[string]bool{}, "changing only the time in"
	for _, write := range idle {
		if writers[write.Writer()] = true; write.Real() {
			how = "going back and forth in"
		}
		for _, change := range write.Changes {
			fields[change.Path] = true
		}
	}
	names := slices.Sorted(maps.Keys(fields))
	if how += " " + strings.Join(names[:min(len(names), 3)], ", "); len(names) == 0 {
		how = "changing nothing"
	}
	last := idle[len(idle)-1]
	return fmt.Sprintf("hot loop: %s wrote %s %d times in %s, %s", strings.Join(slices.Sorted(maps.Keys(writers)), " and "), last.Object(), len(idle),
		last.Time.Sub(idle[0].Time).Round(time.Millisecond), how)
}
