// Package report turns events and results into what users read. It is the only
// package that prints.
package report

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/project/input"
)

// Terminal writes progress to standard error and results to standard output.
// On a terminal it keeps the open steps and tests beneath the finished ones.
type Terminal struct {
	mu       sync.Mutex
	out, err screen
	open     []*activity
	drawn    int
	frame    int
	ticker   *time.Timer
	// workspace is set on GitHub Actions, which shows annotations.
	workspace     string
	quiet, paused bool
	// kubernetes is the version that is being tested, in a run on several.
	kubernetes string
	warnings   []event.Warning
	steps      []Span
	unchanged  unchangedLines
	recent     recentOutput
}

// NewTerminal returns a report on two streams.
func NewTerminal(stdout, stderr io.Writer) *Terminal {
	return &Terminal{out: newScreen(stdout, os.Getenv), err: newScreen(stderr, os.Getenv), workspace: githubWorkspace(os.Getenv)}
}

// NoColour turns colour off.
func (t *Terminal) NoColour() { t.out.colour, t.err.colour = false, false }

// Quiet leaves out notes, and the steps and tests that did not fail.
func (t *Terminal) Quiet() { t.quiet = true }

// Warnings returns the warnings that were emitted in this run.
func (t *Terminal) Warnings() []event.Warning {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.Clone(t.warnings)
}

// Steps returns the steps that have finished in this run, in the order in which they started.
func (t *Terminal) Steps() []Span {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.SortedStableFunc(slices.Values(t.steps), func(a, b Span) int { return a.Started.Compare(b.Started) })
}

// Emit is the event.Sink.
func (t *Terminal) Emit(e event.Event) {
	t.mu.Lock()
	defer t.mu.Unlock()
	_, t.paused = e.(event.Paused)
	switch e := e.(type) {
	case event.StepStarted:
		t.begin(e.Name, e.Name)
	case event.StepWaiting:
		if i := t.find(e.Name); i >= 0 {
			t.open[i].waiting = e.For
		}
	case event.StepUnchanged:
		if i := t.find(e.Name); i >= 0 {
			t.open[i].unchanged = true
		}
	case event.StepFinished:
		t.finishStep(e)
	case event.TestStarted:
		t.begin(testKey(e.Suite, e.Name), e.Name)
	case event.TestFinished:
		t.finishTest(e.Result)
	case event.TestReplaced:
		t.end(testKey(e.Suite, e.Name))
	case event.Paused:
		t.revealUnchanged()
		t.print(t.err, resultLines(t.err, e.Result)+"\n"+pauseLines(e))
	case event.Note:
		t.printNote(e.Step, t.err.paint(faint, "     "+e.Text))
	case event.Warning:
		t.warn(e)
	case event.VersionStarted:
		t.startVersion(e)
	case event.Output:
		t.recent.add(e)
		t.print(t.err, t.err.paint(faint, "     "+shorten(e.Source, 24)+" | ")+plain(e.Line))
	case event.LogLine:
		t.print(t.out, logLine(t.out, e))
	case event.Watching:
		t.print(t.err, e.Text)
	case event.Changed:
		t.open, t.warnings, t.steps, t.kubernetes = nil, nil, nil, ""
		t.unchanged = unchangedLines{enabled: t.unchanged.enabled}
		t.print(t.err, "\n"+t.err.paint(yellow, "changed: ")+plain(e.Files))
	}
}

func (t *Terminal) warn(warning event.Warning) {
	if t.kubernetes != "" {
		warning.Text = "on Kubernetes " + t.kubernetes + ": " + warning.Text
	}
	t.warnings = append(t.warnings, warning)
	t.print(t.err, t.err.paint(yellow, "warning: ")+plain(describeWarning(warning)))
	t.annotate("warning", warning.File, warning.Line, "", warning.Text)
}

func (t *Terminal) startVersion(started event.VersionStarted) {
	t.kubernetes = started.Kubernetes
	if !t.quiet {
		t.print(t.err, fmt.Sprintf("\nKubernetes %s (%d of %d)", started.Kubernetes, started.Number, started.Of))
	}
}

// testKey tells an open test from its namesakes in other suites, and from steps.
func testKey(suite, name string) string { return suite + "\x00" + name }

func (t *Terminal) finishStep(step event.StepFinished) {
	span := Span{StepFinished: step, Started: time.Now().Add(-step.Elapsed), Kubernetes: t.kubernetes}
	i := t.find(step.Name)
	unchanged := i >= 0 && t.open[i].unchanged
	if i >= 0 && step.Failed && !step.Cancelled {
		span.Output = t.recent.since(t.open[i].started)
	}
	t.end(step.Name)
	t.steps = append(t.steps, span)
	if step.Failed {
		t.revealUnchanged()
	}
	if !t.quiet || step.Failed {
		t.printStep(step.Name, stepLine(t.err, step), unchanged)
	}
}

func (t *Terminal) finishTest(result event.Result) {
	t.end(testKey(result.Suite, result.Name))
	result.Kubernetes = t.kubernetes
	failed := result.Verdict == event.Failed
	if failed {
		t.revealUnchanged()
	}
	if !t.quiet || failed {
		t.print(t.out, resultLines(t.out, result))
	}
	for _, failure := range result.Failures {
		t.annotate("error", failure.File, failure.Line, heading(title(result), failure), explanation(failure))
	}
}

func logLine(s screen, line event.LogLine) string {
	if line.Source == "" {
		return plain(line.Line)
	}
	return s.paint(faint, line.Source+" | ") + plain(line.Line)
}

func stepLine(s screen, step event.StepFinished) string {
	mark := s.paint(green, "ok  ")
	if step.Cancelled {
		mark, step.Detail = "    ", "cancelled"
	} else if step.Failed {
		mark = s.paint(red, "fail")
	}
	line := fmt.Sprintf("%s %-44s %6s", mark, plain(step.Name), duration(step.Elapsed))
	if step.Detail != "" {
		line += "  " + s.paint(faint, step.Detail)
	}
	return line
}

// Error prints the error that ended a command.
func (t *Terminal) Error(err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.open = nil
	t.revealUnchanged()
	t.printError(err)
}

// printError gives each error of an errors.Join a line of its own.
func (t *Terminal) printError(err error) {
	if several, joined := err.(interface{ Unwrap() []error }); joined && errors.Join(several.Unwrap()...).Error() == err.Error() {
		for _, each := range several.Unwrap() {
			t.printError(each)
		}
		return
	}
	t.print(t.err, t.err.paint(red, "error: ")+plain(err.Error()))
	if mistake, isInput := errors.AsType[*input.Error](err); isInput {
		t.annotate("error", mistake.Position.File, mistake.Position.Line, "", mistake.Message)
	} else {
		t.annotate("error", "", 0, "", err.Error())
	}
}
