// Package timeline lists what happened during a run, for the HTML report: writes to
// the API server, Kubernetes Events, and the lines of the components' logs.
package timeline

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/api/journal"
	"github.com/seatrial/seatrial/internal/check"
)

// These bound the Events and log lines that are kept.
const (
	maxEntries = 100_000
	maxBytes   = 64 << 20
)

type checker struct {
	check.Base
	run   *check.Run
	since time.Time

	mu sync.Mutex
	// entries has the Events and gaps, and logs has the lines of each container.
	entries []event.TimelineEntry
	logs    []*[]event.TimelineEntry
	// count and bytes measure all that is kept, and fullSince is when the first entry was not.
	count, bytes int
	fullSince    time.Time
}

// New returns the check, unless the run records nothing.
func New(options check.Options) check.Check {
	if !options.Records() {
		return nil
	}
	return &checker{}
}

func (*checker) Requirements() check.Requirements { return check.Requirements{Writes: true} }

// Start follows Events and logs until ctx ends. What it may not read, it leaves out.
func (c *checker) Start(ctx context.Context, run *check.Run) {
	c.run, c.since = run, time.Now()
	go c.followEvents(ctx)
	go c.followComponents(ctx)
}

// Finish leaves the merging for later, since most runs write no HTML report.
func (c *checker) Finish(_ context.Context, report *check.Report) error {
	writes := c.run.Recorder.Writes()
	c.reportGaps(c.run.Recorder.Missing(), report)
	report.Timeline = func() []event.TimelineEntry {
		c.mu.Lock()
		defer c.mu.Unlock()
		entries := slices.Clone(c.entries)
		for _, log := range c.logs {
			entries = append(entries, joinTraces(*log)...)
		}
		return merge(entries, writes, c.run.Secrets.Mask)
	}
	return nil
}

// add appends to c.entries or to one of c.logs.
func (c *checker) add(list *[]event.TimelineEntry, entry event.TimelineEntry) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.count < maxEntries && c.bytes < maxBytes {
		*list = append(*list, entry)
		c.count++
		c.bytes += len(entry.Message)
	} else if c.fullSince.IsZero() {
		c.fullSince = entry.Time
	}
}

func (c *checker) newLog() *[]event.TimelineEntry {
	c.mu.Lock()
	defer c.mu.Unlock()
	log := new([]event.TimelineEntry)
	c.logs = append(c.logs, log)
	return log
}

// merge returns the entries and the writes in the order of time, with secrets masked.
func merge(entries []event.TimelineEntry, writes []journal.Write, mask func(string) string) []event.TimelineEntry {
	all := slices.Clone(entries)
	for _, write := range writes {
		// Kubernetes' own heartbeats would bury the rest.
		if write.IsMeaningful() || !write.ByCluster() {
			all = append(all, writeEntry(write, mask))
		}
	}
	for i := range all {
		all[i].Message = mask(all[i].Message)
	}
	slices.SortStableFunc(all, func(a, b event.TimelineEntry) int { return a.Time.Compare(b.Time) })
	return all
}

func writeEntry(write journal.Write, mask func(string) string) event.TimelineEntry {
	entry := event.TimelineEntry{
		Time: write.Time, Kind: event.WriteEntry, Namespace: write.Namespace,
		Source: write.Writer(), Message: write.Verb + " " + write.Object(), System: write.ByCluster(),
		Object: event.ObjectRef{Kind: write.Kind, Namespace: write.Namespace, Name: write.Name}, Owners: write.Owners,
	}
	if write.Resource == "namespaces" {
		entry.Namespace, entry.Object.Namespace = write.Name, ""
	}
	for _, change := range write.Changes {
		entry.Changes = append(entry.Changes, event.Change{Path: mask(change.Path), Before: mask(change.Before), After: mask(change.After)})
	}
	return entry
}
