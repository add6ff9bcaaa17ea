package world

import (
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/api/faults"
	"github.com/seatrial/seatrial/internal/api/journal"
	"github.com/seatrial/seatrial/internal/explore/workload"
	"github.com/seatrial/seatrial/internal/journal/diff"
)

// Write is a change without its objects.
type Write struct {
	Step   int
	Actor  faults.Actor
	Object workload.Ref
	// Verb and the rest are as in faults.Change.
	Verb, Resource, Subresource string
	IsPatch                     bool
	Refusal                     int
	Fault                       faults.Type
	// Changes are those of an update. They have no value of a Secret.
	Changes []event.Change
}

func newWrite(change faults.Change, step int) Write {
	write := Write{
		Step: step, Actor: change.Actor, Verb: change.Verb, Resource: change.Resource, Subresource: change.Subresource,
		IsPatch: change.IsPatch, Refusal: change.Refusal, Fault: change.Fault,
	}
	switch {
	case change.Refusal != 0:
		write.Object = workload.Ref{Kind: change.Resource, Name: change.Name}
	case change.After == nil:
		write.Object = workload.RefOf(change.Before)
	default:
		write.Object = workload.RefOf(change.After)
	}
	if change.Before != nil && change.After != nil && change.Verb == faults.Update {
		write.Changes = diff.Objects(change.Before, change.After, change.Resource == "secrets")
	}
	return write
}

func (w Write) isMeaningful() bool {
	return len(w.Changes) == 0 || slices.ContainsFunc(w.Changes, journal.IsMeaningful)
}

// String says what was done, and what became of it.
func (w Write) String() string {
	text := w.Verb + " " + w.Object.String()
	if w.Subresource != "" {
		text = w.Verb + " the " + w.Subresource + " of " + w.Object.String()
	}
	switch {
	case w.Refusal != 0 && w.Fault != "":
		text += fmt.Sprintf(" (injected: %d %s)", w.Refusal, http.StatusText(w.Refusal))
	case w.Refusal != 0:
		text += fmt.Sprintf(" (refused: %d %s)", w.Refusal, http.StatusText(w.Refusal))
	case w.Fault != "":
		text += " (then injected: " + strings.ReplaceAll(string(w.Fault), "-", " ") + ")"
	}
	return text
}
