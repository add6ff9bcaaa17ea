package report

import (
	"testing"
	"time"

	"github.com/seatrial/seatrial/internal/api/event"
)

func TestFindingsOnTheTerminal(t *testing.T) {
	terminal, printed := recordingTerminal()
	half := event.Statements{Covered: 1, All: 2}
	terminal.Findings(event.Findings{
		Permissions: []event.Permissions{{Name: "a/b", Denied: []string{"get pods"}}},
		Coverage:    &event.Coverage{Total: half, Packages: map[string]event.Statements{"main": half}},
		Stubs:       []string{"redis"},
	})
	const want = "the service account a/b: 1 denied, 0 unused denied: get pods " +
		"coverage: 50.0% (1 of 2 statements) 50.0% main stubs, which ran nothing: redis"
	if got := printed(); got != want {
		t.Errorf("got %q", got)
	}
}

func TestReactionTimeHasTheMedianAndTheSlowest(t *testing.T) {
	got := ReactionTime([]event.Result{
		{Name: "a", Operations: []event.Operation{{Reaction: 20 * time.Millisecond}, {}, {Step: "grow", Reaction: 90 * time.Second}}},
		{Name: "b", Operations: []event.Operation{{Reaction: 1500 * time.Millisecond}}},
	})
	if got != "reaction time: median 1.5s (n=3); slowest 1m30s, in a › grow" {
		t.Errorf("got %q", got)
	}
}
