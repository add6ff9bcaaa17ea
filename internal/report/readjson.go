package report

import (
	"cmp"
	"fmt"
	"time"

	"github.com/seatrial/seatrial/internal/api/event"
)

// ReadJSON returns as much of a run as WriteJSON has written.
func ReadJSON(path string) (Run, error) {
	var file jsonReport
	if err := readVersioned(path, jsonFormat, &file); err != nil {
		return Run{}, err
	}
	run := Run{Project: file.Project}
	run.Stubs, run.Kubernetes, run.Shard = file.Stubs, file.Kubernetes, file.Shard
	run.Timeline = func() []event.TimelineEntry { return nil }
	for _, test := range file.Tests {
		run.Results = append(run.Results, test.result())
		if run.Started.IsZero() || test.StartTime.Before(run.Started) {
			run.Started = test.StartTime
		}
	}
	for _, test := range file.Tests {
		run.Elapsed = max(run.Elapsed, test.EndTime.Sub(run.Started))
	}
	for _, w := range file.Warnings {
		run.Warnings = append(run.Warnings, event.Warning{Text: w.Message, File: w.File, Line: w.Line, Detail: w.Detail})
	}
	// The failed result that says why is among the tests.
	switch file.Status {
	case StatusInterrupted:
		run.err = ErrInterrupted
	case StatusError:
		run.err = fmt.Errorf("the run of %s could not finish", path)
	case StatusPassed, StatusFailed:
	}
	return run, nil
}

func (t jsonTest) result() event.Result {
	seconds := func(s float64) time.Duration { return time.Duration(s * float64(time.Second)) }
	result := event.Result{
		Suite: t.Suite, Class: t.Class, Name: t.Name, File: t.File, Line: t.Line, Namespace: t.Namespace, Verdict: t.Status,
		Started: t.StartTime, Elapsed: t.EndTime.Sub(t.StartTime), Kubernetes: t.Kubernetes, SkipReason: t.SkipReason,
		Evidence: t.Evidence, Output: t.Output,
	}
	for _, f := range t.Failures {
		result.Failures = append(result.Failures, event.Failure{
			Step: f.Step, File: f.File, Line: f.Line, Elapsed: seconds(f.Seconds), Message: f.Message, Causes: f.Causes,
		})
	}
	if result.Verdict == event.Failed && len(result.Failures) == 0 {
		result.Failures = []event.Failure{{Message: "the report gives no reason"}}
	}
	for _, o := range t.Operations {
		result.Operations = append(result.Operations, event.Operation{
			Step: o.Step, Verb: o.Verb, Subject: o.Subject, File: o.File, Line: o.Line,
			Started: cmp.Or(o.StartTime, t.StartTime), Elapsed: seconds(o.Seconds), Failed: o.Failed, Reaction: seconds(o.Reaction),
		})
	}
	return result
}
