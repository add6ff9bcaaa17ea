package report

import (
	"errors"
	"strings"
	"testing"

	"github.com/seatrial/seatrial/internal/api/event"
)

// recordingTerminal returns a terminal, and a function that gives what both of its streams have printed, on one line.
func recordingTerminal() (*Terminal, func() string) {
	var written strings.Builder
	terminal := &Terminal{out: screen{Writer: &written}, err: screen{Writer: &written}}
	return terminal, func() string { return strings.Join(strings.Fields(written.String()), " ") }
}

// playStep emits a step with a note of its own.
func playStep(terminal *Terminal, name string, unchanged bool) {
	terminal.Emit(event.StepStarted{Name: name})
	terminal.Emit(event.Note{Text: "about " + name, Step: name})
	if unchanged {
		terminal.Emit(event.StepUnchanged{Name: name})
	}
	terminal.Emit(event.StepFinished{Name: name})
}

func TestUnchangedStepsAreShownOnlyAfterAFailure(t *testing.T) {
	const changed, unchanged = "about new ok new 0ms", " about old ok old 0ms"
	failure := event.Result{Name: "t", Verdict: event.Failed, Failures: []event.Failure{{Message: "no"}}}
	for name, c := range map[string]struct {
		then func(*Terminal)
		want string
	}{
		"a green run":   {func(t *Terminal) { t.Summary(Run{Results: []event.Result{{Verdict: event.Passed}}}) }, " 1 passed in 0ms"},
		"a failed test": {func(t *Terminal) { t.Emit(event.TestFinished{Result: failure}) }, unchanged + " FAIL t no"},
		"a failed step": {func(t *Terminal) { t.Emit(event.StepFinished{Name: "s", Failed: true}) }, unchanged + " fail s 0ms"},
		"a failed check": {
			func(t *Terminal) { t.Summary(Run{Results: []event.Result{failure}}) }, unchanged + " 0 passed, 1 failed (t) in 0ms",
		},
		"a step after an error": {func(t *Terminal) {
			t.Error(errors.New("no"))
			playStep(t, "later", true)
		}, unchanged + " error: no about later ok later 0ms"},
		"the next run of a watch": {func(t *Terminal) {
			t.Error(errors.New("no"))
			t.Emit(event.Changed{Files: "a.go"})
			playStep(t, "later", true)
		}, unchanged + " error: no changed: a.go"},
	} {
		terminal, printed := recordingTerminal()
		terminal.HideUnchanged()
		playStep(terminal, "old", true)
		playStep(terminal, "new", false)
		if steps := terminal.Steps(); len(steps) != 2 {
			t.Errorf("%s: the reports get the steps %v", name, steps)
		}
		c.then(terminal)
		if got := printed(); got != changed+c.want {
			t.Errorf("%s: got %q, want %q", name, got, changed+c.want)
		}
	}
}

func TestUnchangedStepsAreShownByDefault(t *testing.T) {
	terminal, printed := recordingTerminal()
	playStep(terminal, "old", true)
	if got := printed(); got != "about old ok old 0ms" {
		t.Errorf("got %q", got)
	}
}

func TestQuietShowsOnlyFailures(t *testing.T) {
	terminal, printed := recordingTerminal()
	terminal.Quiet()
	terminal.HideUnchanged()
	playStep(terminal, "old", true)
	playStep(terminal, "new", false)
	terminal.Emit(event.TestFinished{Result: event.Result{Verdict: event.Passed}})
	terminal.Error(errors.Join(errors.New("a"), errors.New("b")))
	if got := printed(); got != "error: a error: b" {
		t.Errorf("got %q", got)
	}
}
