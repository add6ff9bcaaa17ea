package trial

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/seatrial/seatrial/internal/api/faults"
	"github.com/seatrial/seatrial/internal/explore/oracle"
	"github.com/seatrial/seatrial/internal/explore/workload"
	"github.com/seatrial/seatrial/internal/explore/world"
)

// runOnceKinds are not made again by a careful operator, since that would repeat work or hide a loss of data.
var runOnceKinds = []string{"Job", "PersistentVolumeClaim", "PersistentVolume", "VolumeSnapshot", "CertificateSigningRequest"}

// States are what a step of a trial is judged by. Only After is always there.
type States struct {
	// Before and After are the trial's own, and Reference is the control's after the same step.
	Before, After, Reference *world.State
	// Restarted is the state after a further restart, if the operator has not undone an edit.
	Restarted *world.State
}

// Compares reports whether the state after a step should be the control's. Halfway through a perturbation, it need not.
func (t Trial) Compares(step int) bool { return t.LeadsUpTo(step) || step >= t.Focus() }

// Judge returns what is wrong, or may be, after a step.
func (t Trial) Judge(step int, states States, noise oracle.Noise) oracle.Symptoms {
	var symptoms oracle.Symptoms
	if states.Reference != nil && t.Compares(step) {
		symptoms = t.excuse(step, states, noise, noise.Compare(states.Reference, states.After))
	}
	if step != len(t.Steps)-1 || !t.Steps.IsTornDown() {
		return symptoms
	}
	for i := range symptoms {
		symptoms[i] = oracle.AsOrphan(symptoms[i])
	}
	return append(symptoms, noise.Leftovers(states.After).Excused(func(oracle.Symptom) bool { return t.Retains })...)
}

// excuse marks what an operator may rightly do in answer to the trial's perturbation.
func (t Trial) excuse(step int, states States, noise oracle.Noise, symptoms oracle.Symptoms) oracle.Symptoms {
	if t.LeadsUpTo(step) {
		return symptoms
	}
	if t.Kind != Kill && t.Kind != Error {
		symptoms = symptoms.Excused(oracle.Symptom.IsHistory)
	}
	if last := t.Steps[step]; last.Action == workload.Delete && !last.Drift && t.Kind != Kill && t.Kind != Error {
		// What is kept after a deletion depends on what there was, so only what is left over can be wrong.
		symptoms = slices.DeleteFunc(symptoms, func(s oracle.Symptom) bool {
			return s.Type == oracle.Missing || s.Type == oracle.Differs && isKept(states.Reference, s.Object)
		})
	}
	focus := t.Steps[t.Focus()]
	if oracle.HasRunToCompletion(states.After) && oracle.HasRunToCompletion(states.Reference) {
		// A finished resource is no longer looked after, and which of its Jobs were stopped early is a matter of timing.
		symptoms = symptoms.Excused(func(s oracle.Symptom) bool { return focus.Drift || isAboutStoppedWork(s) })
	}
	switch {
	case focus.Drift:
		return excuseDrift(focus, states, noise, symptoms)
	case t.takesAnotherWay() && slices.ContainsFunc([]*world.State{states.After, states.Reference}, oracle.HasRunToCompletion):
		return nil
	case focus.Fold:
		return t.excuseUpdate(states, withoutRemade(symptoms))
	case t.takesAnotherWay() && oracle.Complaints(states.After) > 0 && oracle.Complaints(states.Reference) > 0:
		// For a resource that it cannot use, an operator keeps what it has made for the last one that it saw.
		return withoutRemade(symptoms).Excused(func(oracle.Symptom) bool { return true })
	case t.takesAnotherWay():
		return withoutRemade(symptoms)
	}
	return symptoms
}

// isAboutStoppedWork is true of a Job or a pod that is gone, and of a status, which counts those.
func isAboutStoppedWork(s oracle.Symptom) bool {
	isWork := s.Object.Kind == "Job" || s.Object.Kind == "Pod"
	return s.Type == oracle.Missing && isWork || s.Type == oracle.Differs && world.IsStatus(s.Path)
}

// takesAnotherWay reports whether the operator sees other states of the user's objects than in the control.
func (t Trial) takesAnotherWay() bool {
	first := t.Steps[t.first()]
	return first.Fold || first.Rushed
}

func isKept(reference *world.State, object workload.Ref) bool {
	return slices.ContainsFunc(reference.Objects, func(o world.ObjectState) bool { return o.Ref == object && o.Maker == faults.Operator })
}

// withoutRemade is for a state that was reached in another way than the control's, on which objects may have had to be replaced.
func withoutRemade(symptoms oracle.Symptoms) oracle.Symptoms {
	return slices.DeleteFunc(symptoms, func(s oracle.Symptom) bool { return s.Type == oracle.Remade })
}

// excuseDrift takes an edit for a fault only if a restart undoes it, which shows that the operator does not want it.
func excuseDrift(drift workload.Step, states States, noise oracle.Noise, symptoms oracle.Symptoms) oracle.Symptoms {
	isTarget := func(s oracle.Symptom) bool { return s.Object.String() == drift.String() }
	symptoms = withoutRemade(symptoms)
	isLeftAlone := slices.Contains(runOnceKinds, drift.Kind)
	if drift.Action == workload.Update {
		isLeftAlone = states.Restarted != nil && slices.ContainsFunc(noise.Compare(states.Reference, states.Restarted), isTarget)
	}
	if isLeftAlone {
		return slices.DeleteFunc(symptoms, func(s oracle.Symptom) bool { return !isTarget(s) }).Excused(isTarget)
	}
	for i, symptom := range symptoms {
		if isTarget(symptom) && states.Restarted != nil {
			symptoms[i].Text += ", until the operator is restarted"
		}
	}
	return symptoms
}

// isUnusable reports whether the operator says that it cannot use the updated resource. It then rightly keeps what it has made.
func (s States) isUnusable() bool {
	complaints := oracle.Complaints(s.Reference)
	hasMade := slices.ContainsFunc(s.Reference.Objects, func(o world.ObjectState) bool { return o.Maker == faults.Operator })
	return s.Before != nil && complaints > oracle.Complaints(s.Before) || complaints > 0 && !hasMade
}

// isDeclined reports whether the operator says that it will not make the change, although it could have created the result.
// The status counts too, since a client drops its events when there are many.
func (s States) isDeclined() bool {
	known := oracle.TroubleReasons(s.Reference)
	if s.Before != nil {
		known = known.Union(oracle.TroubleReasons(s.Before))
	}
	saysSo := !s.Reference.Warnings.IsSuperset(s.After.Warnings) || !known.IsSuperset(oracle.TroubleReasons(s.After))
	return saysSo && !s.After.Refused
}

// keepsDefault reports whether a patch has left a resource with an earlier default, such as a key
// of a map. It then asks for something else than the one that the control has created.
func (s States) keepsDefault(resource workload.Ref) bool {
	if s.Before == nil {
		return false
	}
	before, created := s.Before.FieldsOf(resource), s.Reference.FieldsOf(resource)
	for path, value := range s.After.FieldsOf(resource) {
		if strings.HasPrefix(path, "spec.") && before[path] == value && created[path] == "" {
			return true
		}
	}
	return false
}

func (t Trial) excuseUpdate(states States, symptoms oracle.Symptoms) oracle.Symptoms {
	resource := t.Steps[t.Focus()].Ref
	if t.Kind != BadValue && (states.isUnusable() || states.isDeclined() || states.keepsDefault(resource)) {
		return nil
	}
	isInResource := func(s oracle.Symptom, prefix string) bool {
		return s.Object == resource && s.Type == oracle.Differs && strings.HasPrefix(s.Path, prefix)
	}
	// A default may be filled in only at creation.
	symptoms = slices.DeleteFunc(symptoms, func(s oracle.Symptom) bool { return isInResource(s, "spec.") || states.isOldPullPolicy(s) })
	// An operator remembers a resource's past in its annotations, and may copy those to its objects.
	records := sets.New[string]()
	for _, s := range symptoms {
		if isInResource(s, "metadata.annotations.") {
			records.Insert(s.Path)
		}
	}
	// Much of a claim cannot be changed.
	return symptoms.Excused(func(s oracle.Symptom) bool {
		return s.Type == oracle.Differs && (slices.Contains(runOnceKinds, s.Object.Kind) || records.Has(s.Path))
	})
}

// isOldPullPolicy reports whether a symptom is the policy that the API server chose for a container's earlier image.
func (s States) isOldPullPolicy(symptom oracle.Symptom) bool {
	container, isPolicy := strings.CutSuffix(symptom.Path, ".imagePullPolicy")
	if !isPolicy || s.Before == nil {
		return false
	}
	return s.Before.FieldsOf(symptom.Object)[container+".image"] != s.After.FieldsOf(symptom.Object)[container+".image"]
}
