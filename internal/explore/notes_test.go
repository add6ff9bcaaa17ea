package explore

import (
	"slices"
	"testing"
)

func TestNotesWithOneCauseShareALine(t *testing.T) {
	got := describeNotes(map[string]note{
		"1": {"Service a is missing", "after: delete it"},
		"2": {"Job b is left", "in samples"},
		"3": {"Secret a is missing", "after: delete it"},
	})
	want := []string{"Job b is left (in samples)", "Secret a is missing; Service a is missing (after: delete it)"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
