// Package hotloops warns of objects that pods write again and again to no effect:
// with no change, with new timestamps only, or back and forth between values. It also warns
// of an object that anyone writes without rest, whatever the writes change.
package hotloops

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/api/journal"
	"github.com/seatrial/seatrial/internal/check"
)

const (
	// A hot loop is loopLength redundant writes of one object, in a row and within loopWindow.
	loopLength = 20
	loopWindow = 10 * time.Second
	// maxCycle is how many changes back a repeated one is looked for.
	maxCycle = 4
	// maxFields is how many fields a warning names.
	maxFields = 3
)

type checker struct {
	check.Base
	run *check.Run
}

// New returns the check, unless the run records no writes.
func New(options check.Options) check.Check {
	if !options.Records() {
		return nil
	}
	return &checker{}
}

func (*checker) Requirements() check.Requirements { return check.Requirements{Writes: true} }

func (c *checker) Start(_ context.Context, run *check.Run) { c.run = run }

func (c *checker) Finish(context.Context, *check.Report) error {
	for _, loop := range find(c.run.Recorder.Writes()) {
		c.run.Emit(event.Warning{Text: loop})
	}
	return nil
}

// find describes the first hot loop of each object.
func find(writes []journal.Write) []string {
	var loops []string
	byObject, reported := map[string]*history{}, sets.New[string]()
	for _, write := range writes {
		if !mayBeByPod(write) {
			continue
		}
		key := keyOf(write)
		if byObject[key] == nil {
			byObject[key] = &history{}
		}
		h := byObject[key]
		h.add(write)
		if h.isHot() && !reported.Has(key) {
			reported.Insert(key)
			loops = append(loops, describe(h.redundant))
		}
	}
	for _, s := range findStreaks(writes) {
		if !reported.Has(keyOf(s.last)) {
			reported.Insert(keyOf(s.last))
			loops = append(loops, s.describe())
		}
	}
	return loops
}

func keyOf(write journal.Write) string { return write.Resource + write.Object() }

// mayBeByPod also accepts a write with no user, as on a cluster that has no journal.
func mayBeByPod(write journal.Write) bool {
	_, isAccount := journal.Account(write.User)
	return isAccount || write.User == ""
}

// history has the latest writes of one object.
type history struct {
	// recentEffects are those of the last maxCycle meaningful writes.
	recentEffects []string
	// redundant has the latest writes in a row that brought nothing new.
	redundant []journal.Write
	// pods are all that have written the object.
	pods []string
}

func (h *history) add(write journal.Write) {
	// A pod that has just started may well repeat what the one before it wrote.
	if !slices.Contains(h.pods, write.Pod) {
		h.pods = append(h.pods, write.Pod)
		h.recentEffects, h.redundant = nil, nil
	}
	if !write.IsMeaningful() {
		h.redundant = appendBounded(h.redundant, write, loopLength)
		return
	}
	effect := effectOf(write)
	if slices.Contains(h.recentEffects, effect) {
		h.redundant = appendBounded(h.redundant, write, loopLength)
	} else {
		h.redundant = nil
	}
	h.recentEffects = appendBounded(h.recentEffects, effect, maxCycle)
}

func (h *history) isHot() bool {
	return len(h.redundant) == loopLength && h.redundant[loopLength-1].Time.Sub(h.redundant[0].Time) <= loopWindow
}

// effectOf is the same for two writes that differ only in timestamps.
func effectOf(write journal.Write) string {
	meaningful := slices.DeleteFunc(slices.Clone(write.Changes), func(change event.Change) bool { return !journal.IsMeaningful(change) })
	return fmt.Sprint(write.Verb, meaningful)
}

// appendBounded drops the oldest items, so that at most limit remain.
func appendBounded[T any](items []T, item T, limit int) []T {
	return append(items[max(0, len(items)+1-limit):], item)
}

func describe(loop []journal.Write) string {
	writers, fields := sets.New[string](), sets.New[string]()
	for _, write := range loop {
		writers.Insert(write.Writer())
		for _, change := range write.Changes {
			fields.Insert(change.Path)
		}
	}
	named := nameFields(fields)
	var how string
	switch {
	case fields.Len() == 0:
		how = "changing nothing"
	case slices.ContainsFunc(loop, journal.Write.IsMeaningful):
		how = "going back and forth in " + named
	default:
		how = "changing only the time in " + named
	}
	first, last := loop[0], loop[len(loop)-1]
	return fmt.Sprintf("hot loop: %s wrote %s %d times in %s, %s",
		strings.Join(sets.List(writers), " and "), last.Object(), len(loop), last.Time.Sub(first.Time).Round(time.Millisecond), how)
}

func nameFields(fields sets.Set[string]) string {
	return strings.Join(sets.List(fields)[:min(fields.Len(), maxFields)], ", ")
}
