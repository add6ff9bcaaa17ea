package evidence

import (
	"context"
	"regexp"
	"slices"
	"strings"
)

// An operator records Events in the background and carries on without them, so
// one that was refused explains only a failure that looks for an Event.

var (
	// droppedEvent matches the lines of client-go's recorders.
	droppedEvent = regexp.MustCompile(`Server rejected event|Unable to write event`)
	eventWord    = regexp.MustCompile(`(?i)(^|[\s"'(])events?($|[\s"'.,:)/])`)
)

func (r refusal) isOfEvent() bool {
	return r.resource == "events" && !isCustomGroup(r.group) && slices.Contains(writeVerbs, r.verb)
}

func isOfLostEvent(line string) bool {
	r, found := parseRefusal(line)
	return found && r.isOfEvent() || droppedEvent.MatchString(line)
}

// missesEvent reports whether a program's output says that it expected an Event.
func missesEvent(output string) bool {
	return slices.ContainsFunc(strings.Split(output, "\n"), func(line string) bool {
		return eventWord.MatchString(line) && expectation.MatchString(line) && !isOfLostEvent(line)
	})
}

// refusedEvents does not tell Events' two API groups apart, since either shows those of the other.
func (q *inquiry) refusedEvents(ctx context.Context) []string {
	isSubject := q.Subject.Resource.Resource == "events" && !isCustomGroup(q.Subject.Resource.Group)
	if !isSubject && (!q.isOfProgram() || !missesEvent(q.Message) && !eventWord.MatchString(lastCommand(q.Command))) {
		return nil
	}
	return q.describeRefusals(ctx, func(r refusal) bool {
		switch {
		case !r.isOfEvent():
			return false
		case isSubject:
			return r.namespace == q.Subject.Namespace
		case q.Namespace != "":
			return r.namespace == q.Namespace
		}
		return q.isOfCase(ctx, r)
	})
}
