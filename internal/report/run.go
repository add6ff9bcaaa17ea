package report

import (
	"errors"
	"slices"
	"time"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/project/input"
)

// Run is the outcome of one test run. The exit status, the terminal's summary and
// every report derive from it, so that they cannot disagree.
type Run struct {
	Project  string
	Started  time.Time
	Elapsed  time.Duration
	SetUp    []Span
	Results  []event.Result
	Warnings []event.Warning
	event.Findings

	// err is why the run was cut short. Only EndedBy sets it, together with a failed result.
	err error
}

// Span is a step of setting up or tearing down.
type Span struct {
	event.StepFinished
	Started time.Time
	// Output has the last lines that users' commands wrote during the step, if it failed.
	Output string
	// Kubernetes is set in a run on several versions.
	Kubernetes string
}

// Status is how a run ended.
type Status string

// The statuses. A run with any but the first has at least one failed result.
const (
	StatusPassed      Status = "passed"
	StatusFailed      Status = "failed"
	StatusError       Status = "error"
	StatusInterrupted Status = "interrupted"
)

// ErrInterrupted ends a run that the user stopped.
var ErrInterrupted = errors.New("interrupted")

// runSuite is the suite of the result that stands for the run itself.
const runSuite = "seatrial"

// Status is the run's verdict.
func (r Run) Status() Status {
	switch {
	case errors.Is(r.err, ErrInterrupted):
		return StatusInterrupted
	case r.err != nil:
		return StatusError
	case event.AnyFailed(r.Results):
		return StatusFailed
	}
	return StatusPassed
}

// Err returns why the run was cut short, or nil if it was not.
func (r Run) Err() error { return r.err }

// EndedBy returns the run as cut short by err, which may be nil. It adds a failed result
// that says why, since CI systems judge a report by its failed tests alone.
func (r Run) EndedBy(err error) Run {
	if err == nil {
		return r
	}
	r.err = errors.Join(r.err, err)
	for _, cause := range splitByVersion(err) {
		r.Results = append(slices.Clip(r.Results), r.resultFor(cause))
	}
	// A run that ended during its set-up has recorded nothing.
	if r.Timeline == nil {
		r.Timeline = func() []event.TimelineEntry { return nil }
	}
	return r
}

// splitByVersion takes apart the joined errors of several versions of Kubernetes, and leaves any other error whole.
func splitByVersion(err error) []error {
	several, joined := err.(interface{ Unwrap() []error })
	if _, ofVersion := errors.AsType[*event.VersionError](err); !joined || !ofVersion {
		return []error{err}
	}
	var causes []error
	for _, part := range several.Unwrap() {
		causes = append(causes, splitByVersion(part)...)
	}
	return causes
}

func (r Run) resultFor(err error) event.Result {
	result := event.Result{
		Suite: runSuite, Name: "the run could not finish", Verdict: event.Failed, Started: r.Started.Add(r.Elapsed),
		Failures: []event.Failure{{Message: err.Error()}},
	}
	if failed, ofVersion := errors.AsType[*event.VersionError](err); ofVersion {
		result.Kubernetes = failed.Kubernetes
	}
	for _, step := range r.SetUp {
		if result.Kubernetes == "" || step.Kubernetes == result.Kubernetes {
			result.Output += step.Output
		}
	}
	if errors.Is(err, ErrInterrupted) {
		result.Name = "the run was interrupted"
	}
	if setUp, isSetUp := errors.AsType[*event.SetUpError](err); isSetUp {
		result.Suite, result.Name = setUp.Suite, "set-up of "+setUp.Suite
	}
	if mistake, isInput := errors.AsType[*input.Error](err); isInput {
		result.File, result.Line = mistake.Position.File, mistake.Position.Line
	}
	return result
}

// kubernetesOf returns the version on which a result came about, or "" if that is not known.
func (r Run) kubernetesOf(result event.Result) string {
	if len(r.Kubernetes) == 1 {
		return r.Kubernetes[0]
	}
	return result.Kubernetes
}

// Of returns the run with only some of its results, as for one suite's own report.
func (r Run) Of(results []event.Result) Run {
	err := r.err
	r.Results, r.err = results, nil
	return r.EndedBy(err)
}
