// Package event defines what the stages of a run tell the report. Stages emit
// events and return values; they never print.
package event

import (
	"context"
	"errors"
	"time"
)

// Event is one of the types in this package.
type Event interface{ isEvent() }

// StepStarted opens a step of setting up or tearing down. Its name is unique
// among the steps that are open.
type StepStarted struct{ Name string }

// StepWaiting says what an open step is waiting for now.
type StepWaiting struct{ Name, For string }

// StepUnchanged says that an open step has found nothing to do, as for an image that is already built.
type StepUnchanged struct{ Name string }

// StepFinished closes a step. The error of a failed step is returned by its
// stage and printed once, by the command.
type StepFinished struct {
	Name    string
	Detail  string
	Elapsed time.Duration
	Failed  bool
	// Cancelled says that its context ended, as when another step failed.
	Cancelled bool
}

// Note is a fact that the user should see, such as an image substitution.
type Note struct {
	Text string
	// Step may name an open step. The note is then left out whenever that step's line is.
	Step string
}

// Warning is something suspect that does not stop the run. File and Line
// are set when it has a place.
type Warning struct {
	Text string
	File string
	Line int
	// Detail is what belongs beneath the text, such as a stack trace.
	Detail string
}

// Output is one line that a user's command wrote.
type Output struct{ Source, Line string }

// TestStarted opens a test.
type TestStarted struct{ Suite, Name string }

// TestFinished closes a test. A skipped test has no TestStarted.
type TestFinished struct{ Result Result }

// TestReplaced closes the test that stood for a command suite. Each case that the command reported then gets a TestFinished.
type TestReplaced struct{ Suite, Name string }

// Paused is a failed test that is held before its clean-up.
type Paused struct {
	Result     Result
	Kubeconfig string
}

// LogLine is one line of a log that the user asked for. Source is set when there are several.
type LogLine struct{ Source, Line string }

// Watching says that a watched run is over, and that a save starts the next.
type Watching struct{ Text string }

// Changed opens the run that a save has started.
type Changed struct{ Files string }

// VersionStarted opens one part of a run on several versions of Kubernetes. What follows is about that version.
type VersionStarted struct {
	Kubernetes string
	Number, Of int
}

func (VersionStarted) isEvent() {}
func (LogLine) isEvent()        {}
func (Watching) isEvent()       {}
func (Changed) isEvent()        {}
func (Paused) isEvent()         {}
func (TestReplaced) isEvent()   {}
func (StepStarted) isEvent()    {}
func (StepWaiting) isEvent()    {}
func (StepUnchanged) isEvent()  {}
func (StepFinished) isEvent()   {}
func (Note) isEvent()           {}
func (Warning) isEvent()        {}
func (Output) isEvent()         {}
func (TestStarted) isEvent()    {}
func (TestFinished) isEvent()   {}

// Sink receives events. It may be called from several goroutines at once.
type Sink func(Event)

// Discard is the Sink that drops every event.
func Discard(Event) {}

// Unchanged reports a step that had nothing to do.
func (emit Sink) Unchanged(name string) {
	_ = emit.Step(name, func() (string, error) {
		emit(StepUnchanged{Name: name})
		return "unchanged", nil
	})
}

// Step runs work between a StepStarted and a StepFinished. The string that
// work returns is shown beside the step's name.
func (emit Sink) Step(name string, work func() (detail string, err error)) error {
	emit(StepStarted{Name: name})
	start := time.Now()
	detail, err := work()
	emit(StepFinished{
		Name:      name,
		Detail:    detail,
		Elapsed:   time.Since(start),
		Failed:    err != nil,
		Cancelled: errors.Is(err, context.Canceled),
	})
	return err
}
