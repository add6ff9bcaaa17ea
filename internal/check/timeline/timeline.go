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

// maxEntries bounds the Events and log lines that are kept.
const maxEntries = 100_000

type checker struct {
	check.Base
	run   *check.Run
	since time.Time

	mu      sync.Mutex
	entries []event.TimelineEntry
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
	report.Timeline = func() []event.TimelineEntry {
		c.mu.Lock()
		defer c.mu.Unlock()
		return merge(c.entries, writes, c.run.Secrets.Mask)
	}
	return nil
}

func (c *checker) add(entry event.TimelineEntry) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.entries) < maxEntries {
		c.entries = append(c.entries, entry)
	}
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
	}
	if write.Resource == "namespaces" {
		entry.Namespace = write.Name
	}
	for _, change := range write.Changes {
		entry.Changes = append(entry.Changes, event.Change{Path: mask(change.Path), Before: mask(change.Before), After: mask(change.After)})
	}
	return entry
}
