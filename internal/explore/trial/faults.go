package trial

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/seatrial/seatrial/internal/api/faults"
	"github.com/seatrial/seatrial/internal/explore/workload"
	"github.com/seatrial/seatrial/internal/explore/world"
)

// writeFaults aims each fault at each of the operator's writes during a step.
func (r Reference) writeFaults(index int) []Trial {
	var trials []Trial
	earlier := map[faults.Fault]int{}
	for _, write := range r.writesIn(index) {
		target := faults.Fault{Resource: write.Resource, Verb: write.Verb, Subresource: write.Subresource}
		unnamed := target
		if !r.Noise.Varies(r.States[index], write.Object.Name) {
			target.Name = write.Object.Name
			earlier[unnamed]++
		}
		skip := earlier[target]
		earlier[target]++
		target.Skip = skip
		trials = append(trials, r.faultsAt(index, write, target)...)
	}
	return trials
}

func (r Reference) faultsAt(index int, write world.Write, target faults.Fault) []Trial {
	rank := r.rankOfWrite(index, write)
	// The same resource is called otherwise in each workload.
	name := strings.ReplaceAll(target.Name, r.Steps[index].Name, "")
	with := func(kind Kind, fault faults.Type, penalty int) Trial {
		aimed := target
		aimed.Type = fault
		steps := r.upTo(index, func(step *workload.Step) { step.Fault, step.Rushed = &aimed, fault == faults.Pause })
		point := fmt.Sprint(fault, " ", r.point(index), " ", write.Verb, " ", write.Resource, "/", write.Subresource, name, target.Skip)
		return Trial{Kind: kind, Steps: steps.Completed(), Rank: rank + penalty, Point: point}
	}
	trials := []Trial{with(Kill, faults.Kill, 0), with(Error, faults.ServerError, 0)}
	switch {
	case write.Verb == faults.Create && target.Name == "":
		trials = append(trials, with(Error, faults.Timeout, 0))
	case write.Verb == faults.Update && !write.IsPatch:
		trials = append(trials, with(Error, faults.Timeout, 2), with(Error, faults.Conflict, 0))
	case write.Verb == faults.Update:
		trials = append(trials, with(Error, faults.Timeout, 2), with(Error, faults.Conflict, 3))
	default:
		trials = append(trials, with(Error, faults.Timeout, 1))
	}
	if teardown := r.Steps[:index+1].Teardown(); len(teardown) > 0 && teardown[0].IsCustom() && r.Steps[index].Action != workload.Delete {
		trials = append(trials, with(Delete, faults.Pause, 1))
	}
	return trials
}

// rankOfWrite puts first the writes that are not simply made again: random values, the first and the last of a step, and
// all that answer a change, which an operator may make only in the pass that notices it.
func (r Reference) rankOfWrite(index int, write world.Write) int {
	writes := r.writesIn(index)
	isAt := func(at int) bool { return reflect.DeepEqual(writes[at], write) }
	isRandom := write.Resource == "secrets" || r.Noise.Varies(r.States[index], write.Object.Name)
	switch {
	case isAt(0), isAt(len(writes) - 1):
		return 0
	case write.Subresource == "status":
		return 3
	case r.Steps[index].Action != workload.Create, write.Verb == faults.Delete, isRandom:
		return 0
	}
	return 2
}

// restarts kills the operator once it has settled, which shows what it has missed and what it only remembers.
func (r Reference) restarts(index int) []Trial {
	if len(r.Steps[:index+1].Teardown()) == 0 {
		return nil
	}
	steps := r.Steps[:index+1].With(workload.Step{Action: workload.Restart})
	return []Trial{{Kind: Kill, Steps: steps.Completed(), Rank: -1, Point: "restart after " + r.point(index)}}
}

// missedStates hides the state between a step and the next, and those that other objects go through during the step.
func (r Reference) missedStates(index int) []Trial {
	var trials []Trial
	hide := func(resource string, rank int, point string, next ...workload.Step) {
		steps := r.upTo(index, func(step *workload.Step) {
			step.Fault, step.Rushed = &faults.Fault{Type: faults.MissedStates, Resource: resource}, len(next) > 0
		})
		if r.Reads(resource) {
			trials = append(trials, Trial{Kind: Missed, Steps: steps.With(next...).Completed(), Rank: rank, Point: r.point(index) + point})
		}
	}
	step, resource := r.Steps[index], r.resourceOf(index)
	if index+1 < len(r.Steps) && r.Steps[index+1].String() == step.String() && len(r.finalizingWrites(index)) == 0 {
		hide(resource, 0, " then "+r.point(index+1), r.Steps[index+1])
	}
	if undo, canUndo := r.undo(index); canUndo {
		hide(resource, 1, " then undo", undo)
		hide(resource, 1, " then delete", workload.Step{Action: workload.Delete, Ref: step.Ref})
	}
	fields := r.Steps[:index].FieldsOf(step.Ref)
	if step.Action == workload.Delete && fields != nil && len(r.finalizingWrites(index)) == 0 {
		hide(resource, 1, " then create", workload.Step{Action: workload.Create, Ref: step.Ref, Fields: fields})
	}
	for _, other := range r.changedRepeatedly(index) {
		hide(other, 1, " without "+other)
	}
	return trials
}

// finalizingWrites returns the operator's writes to an object that a step has deleted, which therefore has a finalizer.
func (r Reference) finalizingWrites(index int) []world.Write {
	step := r.Steps[index]
	return slices.DeleteFunc(r.writesIn(index), func(w world.Write) bool {
		return step.Action != workload.Delete || w.Object.String() != step.String()
	})
}

// changedRepeatedly returns the resources of the objects that have had several states during a step, one of them the cluster's doing.
func (r Reference) changedRepeatedly(index int) []string {
	resources, changed := sets.New[string](), sets.New[workload.Ref]()
	for _, write := range r.Log {
		if write.Step != index {
			continue
		}
		if changed.Has(write.Object) && write.Actor == faults.Cluster {
			resources.Insert(write.Resource)
		}
		changed.Insert(write.Object)
	}
	return sets.List(resources)
}

// oldViews shows a restarted operator the object of a step as it was then.
func (r Reference) oldViews(index int) []Trial {
	step, resource, end := r.Steps[index], r.resourceOf(index), r.bodyLength()
	if !r.Reads(resource) || step.IsNamespace() {
		return nil
	}
	var trials []Trial
	show := func(rank int, point string, later workload.Steps) {
		// In the state that the user has written, an operator may get no further than a conflict over its finalizer.
		settled := r.Steps[:index+1].With(later...)
		next := index + 1 + slices.IndexFunc(later, func(s workload.Step) bool { return s.String() == step.String() })
		settled[next].View = workload.Before
		written := r.upTo(index, func(step *workload.Step) { step.View = workload.After }).With(later...)
		point = r.point(index) + point
		trials = append(trials, oldView(settled, resource, rank, "settled "+point), oldView(written, resource, rank+2, point))
	}
	for later := index + 1; later < end; later++ {
		if r.Steps[later].String() == step.String() && len(r.Steps[:later+1].Teardown()) > 0 {
			show(r.rankOfView(index, later), " before "+r.point(later), r.Steps[index+1:later+1])
		}
	}
	if undo, canUndo := r.undo(index); canUndo {
		show(r.rankOfView(index, index-1), " before its undoing", workload.Steps{undo})
	}
	return trials
}

// rankOfView puts first a view in which the operator would delete what it has made since.
func (r Reference) rankOfView(shown, current int) int {
	then := r.Noise.Objects(r.States[shown])
	for _, object := range r.Noise.Objects(r.States[current]) {
		if object.Maker == faults.Operator && !slices.ContainsFunc(then, func(o world.ObjectState) bool { return o.Ref == object.Ref }) {
			return 0
		}
	}
	return 2
}

func oldView(steps workload.Steps, resource string, rank int, point string) Trial {
	restart := workload.Step{Action: workload.Restart, Fault: &faults.Fault{Type: faults.OldView, Resource: resource}}
	return Trial{Kind: OldView, Steps: steps.With(restart).Completed(), Rank: rank, Point: point}
}

// recreations deletes each resource and creates it again, and then shows the operator the earlier one.
func (r Reference) recreations() []Trial {
	var trials []Trial
	for index, step := range r.Steps {
		resource := r.resourceOf(index)
		if step.Action != workload.Create || step.IsNamespace() || !r.Reads(resource) || len(r.writesIn(index)) == 0 {
			continue
		}
		for rank, view := range []workload.View{workload.After, workload.Before} {
			steps := r.Steps[:index+1].With(workload.Step{Action: workload.Delete, Ref: step.Ref, View: view}, step)
			trials = append(trials, oldView(steps, resource, rank, fmt.Sprint("recreate ", step.Kind, " ", view)))
		}
	}
	return trials
}
