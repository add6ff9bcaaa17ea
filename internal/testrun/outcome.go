package testrun

import (
	"slices"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/suite"
)

// Outcome is a run's results, with secret values masked.
type Outcome struct {
	Results []event.Result
	// Reports has the results for each report file that a suite asks for.
	Reports map[suite.ReportFile][]event.Result
	event.Findings

	usage check.Usage
}

func newOutcome() Outcome {
	outcome := Outcome{Reports: map[suite.ReportFile][]event.Result{}}
	outcome.Timeline = func() []event.TimelineEntry { return nil }
	return outcome
}

// record adds a suite's results.
func (o *Outcome) record(finished suiteResults) {
	o.Results = append(o.Results, finished.results...)
	if file := finished.reportFile; file.Format != "" && len(finished.results) > 0 {
		o.Reports[file] = append(o.Reports[file], finished.results...)
	}
}

// skipped is the outcome of a run that never reached its tests.
func (t testRun) skipped() Outcome {
	outcome := newOutcome()
	for _, run := range t.plan {
		outcome.record(run.withResults(run.notRun()))
	}
	return outcome
}

// add takes in the outcome on one more cluster, whose checks have counted what the earlier ones used.
func (o *Outcome) add(next Outcome) {
	o.Results = append(o.Results, next.Results...)
	for file, results := range next.Reports {
		o.Reports[file] = append(o.Reports[file], results...)
	}
	o.Kubernetes = slices.Compact(slices.Concat(o.Kubernetes, next.Kubernetes))
	o.Stubs = slices.Compact(slices.Sorted(slices.Values(slices.Concat(o.Stubs, next.Stubs))))
	if earlier, later := o.Timeline, next.Timeline; later != nil {
		o.Timeline = func() []event.TimelineEntry { return event.JoinTimelines(earlier(), later()) }
	}
	o.usage = o.usage.With(next.usage)
	if next.Coverage != nil {
		o.Coverage = next.Coverage
	}
	o.Permissions = mergePermissions(o.Permissions, next.Permissions)
}

// mergePermissions takes the later finding for each subject, and keeps its earlier denials.
func mergePermissions(earlier, later []event.Permissions) []event.Permissions {
	merged := slices.Clone(earlier)
	for _, found := range later {
		i := slices.IndexFunc(merged, func(p event.Permissions) bool { return p.Subject() == found.Subject() })
		if i < 0 {
			merged = append(merged, found)
			continue
		}
		found.Denied = slices.Compact(slices.Sorted(slices.Values(slices.Concat(merged[i].Denied, found.Denied))))
		merged[i] = found
	}
	return merged
}
