package resync

import (
	"cmp"
	"slices"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/api/journal"
	"github.com/seatrial/seatrial/internal/operator"
)

// difference is a field that a restart left changed. If Path is empty, it is a
// whole object that was created or deleted.
type difference struct {
	write journal.Write
	event.Change
}

func (d difference) isWholeObject() bool { return d.Path == "" }

// field identifies a difference across restarts, and across objects of one resource.
type field struct{ resource, path string }

func (d difference) field() field {
	if d.isWholeObject() {
		return field{d.write.Resource, d.write.Verb + " " + cmp.Or(d.write.GenerateName, d.write.Name)}
	}
	return field{d.write.Resource, d.Path}
}

// repeats reports whether another restart changed the same thing. A whole object may have a new name each time.
func (d difference) repeats(earlier []difference) bool {
	return slices.ContainsFunc(earlier, func(e difference) bool {
		return e.field() == d.field() && (d.isWholeObject() || e.write.Object() == d.write.Object())
	})
}

func allRepeat(differences, earlier []difference) bool {
	return !slices.ContainsFunc(differences, func(d difference) bool { return !d.repeats(earlier) })
}

// isMadeBy reports whether a write makes a change of the same kind, to any object of the resource.
func (d difference) isMadeBy(write journal.Write) bool {
	if write.Resource != d.write.Resource || write.Verb != d.write.Verb {
		return false
	}
	return d.isWholeObject() || slices.ContainsFunc(write.Changes, func(change event.Change) bool { return change.Path == d.Path })
}

// netChanges returns what the pods that replaced the operators' have changed, in order.
// It leaves out what they changed back, and fields in which only a timestamp changed.
func netChanges(writes []journal.Write, operators operator.Set) []difference {
	var found []difference
	for _, write := range writes {
		if operators.Wrote(write) && !operators.HasPod(write.Pod) {
			found = applyWrite(found, write)
		}
	}
	return found
}

func applyWrite(found []difference, write journal.Write) []difference {
	indexOf := func(path string) int {
		return slices.IndexFunc(found, func(d difference) bool {
			return d.write.Resource == write.Resource && d.write.Object() == write.Object() && d.Path == path
		})
	}
	if i := indexOf(""); i >= 0 {
		// An object that comes and goes leaves no difference, and the fields of a new one add nothing.
		if found[i].write.Verb == journal.Create && write.Verb == journal.Delete {
			return slices.Delete(found, i, i+1)
		}
		return found
	}
	if write.Verb != journal.Update {
		return append(found, difference{write: write})
	}
	for _, change := range write.Changes {
		if i := indexOf(change.Path); i >= 0 {
			found[i].After = change.After
		} else {
			found = append(found, difference{write, change})
		}
	}
	return slices.DeleteFunc(found, func(d difference) bool { return !d.isWholeObject() && !journal.IsMeaningful(d.Change) })
}

// interference returns a write during the restart that may have caused the late one:
// a new trigger, or a change by an old pod, which was then not done yet.
func interference(restartWrites []journal.Write, late journal.Write, operators operator.Set) (journal.Write, bool) {
	for _, write := range restartWrites {
		if operators.IsTrigger(write) || write.IsMeaningful() && operators.HasPod(write.Pod) {
			return write, write.Time.Before(late.Time)
		}
	}
	return journal.Write{}, false
}

// missedTriggers returns the triggers that the late write probably answers, newest first:
// those since the operator last changed that object, or if there are none, the ones before.
// Kubernetes' own writes count only if there are no others.
func missedTriggers(stepWrites []journal.Write, late journal.Write, operators operator.Set) []journal.Write {
	var triggers []journal.Write
	for _, write := range slices.Backward(stepWrites) {
		if operators.IsTrigger(write) {
			triggers = append(triggers, write)
			continue
		}
		reacted := operators.Wrote(write) && write.IsMeaningful() && write.Object() == late.Object()
		if reacted && len(triggers) > 0 {
			break
		}
	}
	if byOthers := slices.DeleteFunc(slices.Clone(triggers), journal.Write.ByCluster); len(byOthers) > 0 {
		return byOthers
	}
	return triggers
}
