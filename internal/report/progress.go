// Package report turns events and results into what users read. It is the only
// package that prints.
package report

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/project/input"
)

const (
	redrawEvery = 100 * time.Millisecond
	// Off a terminal, a step that takes this long says what it is waiting for.
	remindEvery = 10 * time.Second
	mostShown   = 8
)

var spinner = []rune("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏")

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
	warnings      []event.Warning
	steps         []Span
}

// activity is an open step or test.
type activity struct {
	key, name, waiting string
	started, reminded  time.Time
}

// NewTerminal returns a report on two streams.
func NewTerminal(stdout, stderr io.Writer) *Terminal {
	return &Terminal{out: newScreen(stdout, os.Getenv), err: newScreen(stderr, os.Getenv), workspace: githubWorkspace(os.Getenv)}
}

// NoColour turns colour off.
func (t *Terminal) NoColour() { t.out.colour, t.err.colour = false, false }

// Quiet leaves out notes, and the steps and tests that did not fail.
func (t *Terminal) Quiet() { t.quiet = true }

// Warnings returns those that were emitted in this run.
func (t *Terminal) Warnings() []event.Warning {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.Clone(t.warnings)
}

// Steps returns those that have finished in this run, by their start.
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
	case event.StepFinished:
		t.end(e.Name)
		t.steps = append(t.steps, Span{e, time.Now().Add(-e.Elapsed)})
		if !t.quiet || e.Failed {
			t.print(t.err, stepLine(t.err, e))
		}
	case event.TestStarted:
		t.begin(e.Suite+"\x00"+e.Name, e.Name)
	case event.TestFinished:
		t.end(e.Result.Suite + "\x00" + e.Result.Name)
		if !t.quiet || e.Result.Verdict == event.Failed {
			t.print(t.out, resultLines(t.out, e.Result))
		}
		for _, failure := range e.Result.Failures {
			t.annotate("error", failure.File, failure.Line, heading(e.Result.Name, failure), explanation(failure))
		}
	case event.TestReplaced:
		t.end(e.Suite + "\x00" + e.Name)
	case event.Paused:
		t.print(t.err, resultLines(t.err, e.Result)+"\n"+pauseLines(e))
	case event.Note:
		if !t.quiet {
			t.print(t.err, t.err.paint(faint, "     "+e.Text))
		}
	case event.Warning:
		t.warnings = append(t.warnings, e)
		t.print(t.err, t.err.paint(yellow, "warning: ")+plain(describeWarning(e)))
		t.annotate("warning", e.File, e.Line, "", e.Text)
	case event.Output:
		t.print(t.err, t.err.paint(faint, "     "+shorten(e.Source, 24)+" | ")+plain(e.Line))
	case event.LogLine:
		if e.Source != "" {
			e.Source = t.out.paint(faint, e.Source+" | ")
		}
		t.print(t.out, e.Source+plain(e.Line))
	case event.Watching:
		t.print(t.err, e.Text)
	case event.Changed:
		t.open, t.warnings, t.steps = nil, nil, nil
		t.print(t.err, "\n"+t.err.paint(yellow, "changed: ")+plain(e.Files))
	}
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
	t.printError(err)
}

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

func (t *Terminal) find(key string) int {
	return slices.IndexFunc(t.open, func(a *activity) bool { return a.key == key })
}

func (t *Terminal) begin(key, name string) {
	now := time.Now()
	t.open = append(t.open, &activity{key: key, name: name, started: now, reminded: now})
	if t.ticker == nil {
		t.ticker = time.AfterFunc(redrawEvery, t.tick)
	}
}

func (t *Terminal) end(key string) {
	if i := t.find(key); i >= 0 {
		t.open = slices.Delete(t.open, i, i+1)
	}
}

func (t *Terminal) tick() {
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(t.open) == 0 {
		t.ticker = nil
		return
	}
	t.ticker.Reset(redrawEvery)
	if t.err.live {
		t.frame++
		t.erase()
		t.draw()
		return
	}
	for _, a := range t.open {
		if a.waiting != "" && time.Since(a.reminded) >= max(remindEvery, a.reminded.Sub(a.started)) {
			a.reminded = time.Now()
			t.print(t.err, "...  "+a.describe())
		}
	}
}

func (a *activity) describe() string {
	return strings.ReplaceAll(plain(fmt.Sprintf("%-44s %6s  %s", a.name, duration(time.Since(a.started)), a.waiting)), "\n", " ")
}

func (t *Terminal) print(s screen, text string) {
	if t.workspace != "" {
		text = defuse(text)
	}
	t.erase()
	_, _ = fmt.Fprintln(s, text)
	t.draw()
}

func (t *Terminal) erase() {
	if t.drawn > 0 {
		_, _ = fmt.Fprintf(t.err, "\x1b[%dA\r\x1b[J", t.drawn)
		t.drawn = 0
	}
}

func (t *Terminal) draw() {
	if !t.err.live || t.paused {
		return
	}
	var lines strings.Builder
	for _, a := range t.open[:min(len(t.open), mostShown)] {
		// A line that wrapped could not be erased.
		fmt.Fprintf(&lines, "%s\n", shorten(fmt.Sprintf("%c    %s", spinner[t.frame%len(spinner)], a.describe()), t.err.width()-1))
		t.drawn++
	}
	_, _ = io.WriteString(t.err, lines.String())
}
