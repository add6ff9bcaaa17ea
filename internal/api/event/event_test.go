package event

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
)

func TestAStepReportsHowItEnded(t *testing.T) {
	for outcome, want := range map[error]StepFinished{
		nil:                                    {Name: "build", Detail: "done"},
		errors.New("no"):                       {Name: "build", Detail: "done", Failed: true},
		fmt.Errorf("no: %w", context.Canceled): {Name: "build", Detail: "done", Failed: true, Cancelled: true},
	} {
		var got []Event
		err := Sink(func(e Event) { got = append(got, e) }).Step("build", func() (string, error) { return "done", outcome })
		diff := cmp.Diff([]Event{StepStarted{Name: "build"}, want}, got, cmpopts.IgnoreFields(StepFinished{}, "Elapsed"))
		if diff != "" || !errors.Is(err, outcome) {
			t.Errorf("after %v: got %v and %s", outcome, err, diff)
		}
	}
}

func TestMaskingHidesTextAndLeavesTheOriginal(t *testing.T) {
	eventsWith := func(text string) []Event {
		return []Event{
			Output{Source: "a", Line: text},
			LogLine{Source: "a", Line: text},
			Warning{Text: text, File: "a", Line: 1, Detail: text},
			Note{Text: text, Step: "a"},
			StepWaiting{Name: "a", For: text},
			TestFinished{Result: Result{
				Class: "a", Name: text, Output: text, SkipReason: text,
				Failures:   []Failure{{Message: text, Causes: []string{text}}},
				Operations: []Operation{{Subject: text}},
			}},
		}
	}
	var got []Event
	emit := Sink(func(e Event) { got = append(got, e) }).Masking(strings.NewReplacer("secret", "***").Replace)
	sent := eventsWith("a secret")
	for _, e := range sent {
		emit(e)
	}
	if diff := cmp.Diff(eventsWith("a ***"), got); diff != "" {
		t.Error(diff)
	}
	if diff := cmp.Diff(eventsWith("a secret"), sent); diff != "" {
		t.Errorf("the original was changed: %s", diff)
	}
}

func TestFindingsAsText(t *testing.T) {
	for want, got := range map[string]string{
		"33.3% (1 of 3 statements)": Statements{Covered: 1, All: 3}.String(),
		"no statements":             Statements{}.String(),
		"spec.size: none → 3":       Change{Path: "spec.size", After: "3"}.String(),
		"the user ann":              Permissions{Name: "ann", IsUser: true}.Subject(),
		"the service account a/b":   Permissions{Name: "a/b"}.Subject(),
	} {
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
