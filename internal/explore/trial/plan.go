package trial

import (
	"fmt"
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/seatrial/seatrial/internal/api/faults"
	"github.com/seatrial/seatrial/internal/explore/oracle"
	"github.com/seatrial/seatrial/internal/explore/workload"
	"github.com/seatrial/seatrial/internal/explore/world"
)

// Reference is a workload's unperturbed run.
type Reference struct {
	// Steps end with the teardown, and States has the state after each.
	Steps  workload.Steps
	States []*world.State
	Log    []world.Write
	Noise  oracle.Noise
	// Schemas has those of the resources that are to be varied.
	Schemas map[workload.Ref]*apiextensionsv1.JSONSchemaProps
	// Reads reports whether the operator reads a resource.
	Reads func(resource string) bool
}

// Plan returns the trials of a workload. The seed orders the variations.
func (r Reference) Plan(seed int64) []Trial {
	var trials []Trial
	for i := range r.Steps {
		trials = slices.Concat(trials, r.writeFaults(i), r.missedStates(i), r.drifts(i))
		if i < r.bodyLength() {
			trials = slices.Concat(trials, r.restarts(i), r.oldViews(i), r.update(i), r.deletion(i))
		}
	}
	return slices.Concat(trials, r.recreations(), r.variations(seed))
}

// bodyLength is the number of steps before the teardown.
func (r Reference) bodyLength() int {
	length := len(r.Steps)
	for length > 0 && r.Steps[:length-1].Completed().Hash() == r.Steps.Hash() {
		length--
	}
	return length
}

// writesIn returns the operator's writes that changed something during a step.
func (r Reference) writesIn(step int) []world.Write {
	return slices.DeleteFunc(slices.Clone(r.Log), func(w world.Write) bool {
		return w.Step != step || w.Actor != faults.Operator || w.Refusal != 0
	})
}

// resourceOf returns that of the object which a step has written. It is empty if the step changed nothing.
func (r Reference) resourceOf(step int) string {
	for _, write := range r.Log {
		if write.Step == step && write.Actor == faults.User {
			return write.Resource
		}
	}
	return ""
}

// point says what a step does without saying to which object.
func (r Reference) point(step int) string {
	s := r.Steps[step]
	if s.Action == workload.Update {
		return fmt.Sprint(s.Action, " ", s.Kind, " ", world.Paths(world.Flatten(s.Fields)))
	}
	return fmt.Sprint(s.Action, " ", s.Kind)
}

// upTo returns a copy of the steps up to one, with that one changed.
func (r Reference) upTo(step int, change func(*workload.Step)) workload.Steps {
	steps := slices.Clone(r.Steps[:step+1])
	change(&steps[step])
	return steps
}

// undo returns the update that reverts another, and false if the step is none that can be reverted.
func (r Reference) undo(index int) (workload.Step, bool) {
	step := r.Steps[index]
	before, after := r.Steps[:index].FieldsOf(step.Ref), r.Steps[:index+1].FieldsOf(step.Ref)
	if step.Action != workload.Update || step.Subresource != "" || before == nil {
		return workload.Step{}, false
	}
	patch := workload.PatchBetween(after, before)
	return workload.Step{Action: workload.Update, Ref: step.Ref, Fields: patch}, len(patch) > 0
}

// update compares a resource that a step has updated with one that was created so, and does the same for the way back.
func (r Reference) update(index int) []Trial {
	undo, canUndo := r.undo(index)
	if !canUndo || !undo.IsCustom() {
		return nil
	}
	fold := func(steps workload.Steps) workload.Steps {
		steps = slices.Clone(steps)
		for i := steps.CreationOf(undo.Ref); i < len(steps); i++ {
			steps[i].Fold = steps[i].Action == workload.Update && steps[i].Subresource == "" && steps[i].String() == undo.String()
		}
		return steps.Completed()
	}
	steps := r.Steps[:index+1]
	return []Trial{
		{Kind: Update, Steps: fold(steps), Point: r.point(index)},
		{Kind: Update, Steps: fold(steps.With(undo)), Rank: 1, Point: "undo " + r.point(index)},
	}
}

// deletion deletes the resources after a step.
func (r Reference) deletion(index int) []Trial {
	steps := r.Steps[:index+1]
	if index == r.bodyLength()-1 || len(r.writesIn(index)) == 0 || len(steps.Teardown()) == 0 {
		return nil
	}
	return []Trial{{Kind: Delete, Steps: steps.Completed(), Point: "after " + r.point(index)}}
}
