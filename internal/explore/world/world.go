// Package world follows the trace of one run. It knows each object that has changed, which
// fields the user and the operator have written, and what the operator did at each step.
package world

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/seatrial/seatrial/internal/api/faults"
	"github.com/seatrial/seatrial/internal/explore/workload"
)

// Object is one name on the cluster, through all the objects that have had it during the run.
type Object struct {
	workload.Ref
	Resource string
	// Maker is empty for an object that was there before the run.
	Maker faults.Actor
	// Current is nil once the object is gone, and Last is then how it ended.
	Current, Last *unstructured.Unstructured
	// Undo has what reverts each of the user's and the operator's updates, if the object was there before the run.
	Undo workload.Steps

	order    int
	revision uint64
	// written has the fields that the user or the operator has changed, and original has what those were before.
	written, original Fields
	// deletions counts those that are not the user's.
	deletions int
}

// IsOurs reports whether the user or the operator has made the object.
func (o *Object) IsOurs() bool { return o.Maker == faults.User || o.Maker == faults.Operator }

// IsChanged reports whether a field that the user or the operator has written differs from what it was.
func (o *Object) IsChanged() bool { return len(o.written) > 0 }

// World is not safe for concurrent use.
type World struct {
	startup Startup
	objects map[string]*Object
	// Log has the first writes of each step.
	Log []Write
	// deleted has the UIDs of the objects that are gone, and known those of all.
	deleted, known sets.Set[string]
	addresses      sets.Set[string]
	step           stepRecord
}

// stepRecord is what has happened during the present step.
type stepRecord struct {
	index, logged int
	// revision is that of the user's write.
	revision uint64
	warnings sets.Set[string]
	refused  bool
	streaks  map[string]*Streak
}

// Streak is the operator's writes to one object, or to those of one generated name, during a step.
type Streak struct {
	Object workload.Ref
	Writes int
	Last   Write
	at     time.Time
}

// New returns the world of a run that has not started.
func New(startup Startup) *World {
	w := &World{
		startup: startup, objects: map[string]*Object{},
		deleted: sets.New[string](), known: sets.New[string](), addresses: sets.New[string](),
	}
	w.BeginStep(0)
	return w
}

// BeginStep says which step the coming changes belong to.
func (w *World) BeginStep(index int) {
	w.step = stepRecord{index: index, warnings: sets.New[string](), streaks: map[string]*Streak{}}
}

// StepRevision returns the store's revision just after the user's write in this step. It is zero if that changed nothing.
func (w *World) StepRevision() uint64 { return w.step.revision }

// Objects returns all, in the order in which they were created.
func (w *World) Objects() []*Object {
	return slices.SortedFunc(maps.Values(w.objects), func(a, b *Object) int { return cmp.Compare(a.order, b.order) })
}

// Find returns nil for an object that has not changed during the run.
func (w *World) Find(ref workload.Ref) *Object { return w.objects[ref.String()] }

// Apply takes the next change, and reports whether it is a sign that the cluster has not settled.
func (w *World) Apply(change faults.Change) bool {
	if change.Refusal != 0 {
		w.step.refused = w.step.refused || change.Fault == "" && isRejection(change.Refusal)
		w.log(newWrite(change, w.step.index))
		return change.Fault != ""
	}
	if change.Before == nil && change.After == nil || w.startup.replaces(change) {
		return false
	}
	if strings.HasPrefix(change.Resource+".", "events.") {
		if reason, _ := change.After["reason"].(string); change.After["type"] == "Warning" {
			w.step.warnings.Insert(reason)
		}
		return false
	}
	object := w.update(change)
	write := newWrite(change, w.step.index)
	if change.Actor == faults.User && w.step.revision == 0 {
		w.step.revision = change.ResourceVersion
	}
	if !change.Continues {
		w.log(write)
	}
	if change.Actor == faults.Operator {
		return w.extendStreak(object, write, change.Time)
	}
	// A node reports on itself from time to time.
	return write.isMeaningful() && (change.Actor == faults.User || change.Resource != "nodes")
}

// isRejection reports whether an HTTP status means that the same write will never succeed.
func isRejection(status int) bool { return status == 400 || status == 403 || status == 422 }

// update does not rely on the order of changes, since an object's watchers can act before its write has returned.
func (w *World) update(change faults.Change) *Object {
	latest := &unstructured.Unstructured{Object: change.After}
	if change.After == nil {
		latest.Object = change.Before
	}
	ref := workload.RefOf(latest.Object)
	object := w.objects[ref.String()]
	if object == nil {
		object = &Object{Ref: ref, Resource: change.Resource, order: int(change.ResourceVersion), written: Fields{}, original: Fields{}}
		w.objects[ref.String()] = object
	}
	if change.Before == nil {
		object.Maker, object.order, object.written, object.original = change.Actor, int(change.ResourceVersion), Fields{}, Fields{}
	}
	if change.ResourceVersion >= object.revision {
		object.revision, object.Current, object.Last = change.ResourceVersion, latest, latest
		if change.After == nil {
			object.Current = nil
		}
	}
	w.remember(latest, change.After == nil)
	if startsDeletion(change) && (change.Actor == faults.Operator || change.Actor == faults.Cluster && object.IsOurs()) {
		object.deletions++
	}
	if change.Actor != faults.Cluster && change.After != nil {
		object.write(change, w.startup.fields[ref.String()])
	}
	return object
}

func startsDeletion(change faults.Change) bool {
	return change.Before != nil && !isTerminating(change.Before) && (change.After == nil || isTerminating(change.After))
}

func isTerminating(object map[string]any) bool {
	return (&unstructured.Unstructured{Object: object}).GetDeletionTimestamp() != nil
}

// remember notes the values that Kubernetes chooses anew in each run.
func (w *World) remember(object *unstructured.Unstructured, isGone bool) {
	w.known.Insert(string(object.GetUID()))
	if isGone {
		w.deleted.Insert(string(object.GetUID()))
	}
	for _, path := range [][]string{{"status", "podIP"}, {"spec", "clusterIP"}} {
		if address, _, _ := unstructured.NestedString(object.Object, path...); address != "" {
			w.addresses.Insert(address)
		}
	}
}

// write notes the fields that a change of the user's or the operator's has set or removed.
func (o *Object) write(change faults.Change, ignored sets.Set[string]) {
	before, after := Flatten(change.Before), Flatten(change.After)
	isOfNote := false
	for path := range sets.KeySet(before).Union(sets.KeySet(after)).Difference(ignored) {
		// A new object's status is the server's doing.
		if before[path] == after[path] || change.Before == nil && IsStatus(path) && !o.IsCustom() {
			continue
		}
		isOfNote = true
		if _, isKnown := o.original[path]; !isKnown && !o.IsOurs() {
			o.original[path] = before[path]
		}
		o.written[path] = cmp.Or(after[path], removed)
		if after[path] == o.original[path] {
			delete(o.written, path)
		}
	}
	if o.Maker == "" && change.Before != nil && isOfNote {
		undo := workload.Step{Action: workload.Update, Ref: o.Ref, Fields: workload.PatchBetween(change.After, change.Before)}
		if change.Subresource == "status" {
			undo.Subresource = change.Subresource
		}
		o.Undo = append(o.Undo, undo)
	}
}

// extendStreak reports whether the write counts as work. One that only moves a time does so if it is one of many in quick succession.
func (w *World) extendStreak(object *Object, write Write, at time.Time) bool {
	const many, quick = 10, 200 * time.Millisecond
	ref := object.Ref
	if prefix := object.Last.GetGenerateName(); prefix != "" && write.Verb != faults.Update {
		ref.Name = prefix + "*"
	}
	streak := w.step.streaks[ref.String()]
	if streak == nil {
		streak = &Streak{Object: ref}
		w.step.streaks[ref.String()] = streak
	}
	isHot := streak.Writes >= many && at.Sub(streak.at) < quick
	streak.Writes, streak.Last, streak.at = streak.Writes+1, write, at
	return isHot || write.isMeaningful()
}

// ForgetStreaks starts counting the operator's writes anew.
func (w *World) ForgetStreaks() { clear(w.step.streaks) }

// LongestStreak returns the longest of those of this step that have gone on until a time.
func (w *World) LongestStreak(until time.Time) Streak {
	var longest Streak
	for _, streak := range w.step.streaks {
		if streak.Writes > longest.Writes && streak.at.After(until) {
			longest = *streak
		}
	}
	return longest
}

func (w *World) log(write Write) {
	const maxWritesOfStep = 400
	if w.step.logged < maxWritesOfStep {
		w.step.logged++
		w.Log = append(w.Log, write)
	}
}
