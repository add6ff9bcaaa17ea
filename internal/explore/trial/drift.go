package trial

import (
	"encoding/base64"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/seatrial/seatrial/internal/api/faults"
	"github.com/seatrial/seatrial/internal/explore/oracle"
	"github.com/seatrial/seatrial/internal/explore/workload"
	"github.com/seatrial/seatrial/internal/explore/world"
)

// edited is what an edit sets a text to.
const edited = "edited"

// drifts deletes and edits each object that the operator has made during a step.
func (r Reference) drifts(index int) []Trial {
	if len(r.Steps[:index+1].Teardown()) == 0 {
		return nil
	}
	var earlier []world.ObjectState
	if index > 0 {
		earlier = r.Noise.Objects(r.States[index-1])
	}
	var trials []Trial
	for _, object := range r.Noise.Objects(r.States[index]) {
		isOld := slices.ContainsFunc(earlier, func(o world.ObjectState) bool { return o.Ref == object.Ref })
		// Deleting one of these deletes the user's objects too.
		if object.Maker != faults.Operator || isOld || object.IsNamespace() || object.Kind == "CustomResourceDefinition" {
			continue
		}
		add := func(rank int, point string, drift workload.Step) {
			drift.Ref, drift.Drift = object.Ref, true
			steps := r.Steps[:index+1].With(drift).Completed()
			trials = append(trials, Trial{Kind: Drift, Steps: steps, Rank: rank, Point: point + " " + object.Kind})
		}
		add(0, "delete", workload.Step{Action: workload.Delete})
		for rank, patch := range r.edits(object) {
			add(rank, "edit "+world.Paths(world.Flatten(patch))[0], workload.Step{Action: workload.Update, Fields: patch})
		}
	}
	return inSweeps(trials)
}

// inSweeps groups the drifts of one step. Making and deleting the resource takes longer than a drift that is undone.
func inSweeps(drifts []Trial) []Trial {
	const sweepLength = 12
	var trials, parts []Trial
	for _, drift := range slices.SortedStableFunc(slices.Values(drifts), func(a, b Trial) int { return a.Rank - b.Rank }) {
		if slices.Contains(runOnceKinds, drift.Steps[drift.Focus()].Kind) {
			drift.Rank++
			trials = append(trials, drift)
		} else {
			parts = append(parts, drift)
		}
	}
	for chunk := range slices.Chunk(parts, sweepLength) {
		trials = append(trials, sweepOf(chunk))
	}
	return trials
}

func sweepOf(parts []Trial) Trial {
	first := parts[0]
	if len(parts) == 1 {
		return first
	}
	sweep := Trial{
		Kind: Drift, Steps: first.UpTo(first.Focus() - 1).Steps, Parts: parts,
		Rank: first.Rank, Order: -len(parts), Point: "sweep from " + first.Point,
	}
	for _, part := range parts {
		sweep.Steps = append(sweep.Steps, part.Steps[part.Focus()])
	}
	return sweep
}

// After returns what is left to try of a sweep whose first parts were undone.
func (t Trial) After(undone int) []Trial {
	rest := slices.Clone(t.Parts[undone:])
	if len(rest) == 0 {
		return nil
	}
	rest[0].Rank = min(rest[0].Rank, 0) - 1
	// An operator that stops two sweeps at their start would stop the next too.
	if len(rest) == 1 || undone == 0 && t.hasStalled {
		return rest
	}
	next := sweepOf(rest[1:])
	next.hasStalled = undone == 0
	return []Trial{rest[0], next}
}

// IsUndone reports whether a state after drift is the reference's again.
func IsUndone(reference, state *world.State, noise oracle.Noise) bool {
	return !slices.ContainsFunc(withoutRemade(noise.Compare(reference, state)), func(s oracle.Symptom) bool {
		return !s.IsHistory() && (!s.Deliberate || !s.IsIncidental())
	})
}

// edits returns merge patches that each change one of the fields which the operator has set, the likeliest first.
func (r Reference) edits(object world.ObjectState) []map[string]any {
	var patches []map[string]any
	set := func(value any, path ...string) {
		patch := map[string]any{}
		if err := unstructured.SetNestedField(patch, value, path...); err == nil {
			patches = append(patches, patch)
		}
	}
	if key, found := r.steadyKey(object, "data"); found && object.Kind == "Secret" {
		set(base64.StdEncoding.EncodeToString([]byte(edited)), "data", key)
	} else if found {
		set(edited, "data", key)
	}
	if replicas, found, _ := unstructured.NestedInt64(object.Content, "spec", "replicas"); found {
		set(replicas+1, "spec", "replicas")
	}
	// A merge patch replaces a list whole, so it has the other items too.
	for _, path := range [][]string{{"spec", "ports"}, {"spec", "template", "spec", "containers"}, {"rules"}, {"subjects"}} {
		if items, _, _ := unstructured.NestedSlice(object.Content, path...); len(items) > 0 && editItem(items[0]) {
			set(items, path...)
		}
	}
	if key, found := r.steadyKey(object, "metadata", "labels"); found {
		set(edited, "metadata", "labels", key)
	}
	return patches
}

// steadyKey returns the first key of a mapping whose value the operator has set, and is the same in each run.
func (r Reference) steadyKey(object world.ObjectState, path ...string) (string, bool) {
	mapping, _, _ := unstructured.NestedMap(object.Content, path...)
	prefix := ""
	for _, step := range path {
		prefix += step + "."
	}
	for _, key := range slices.Sorted(maps.Keys(mapping)) {
		if object.Fields[prefix+key] != "" && !r.Noise.Covers(object.Ref, prefix+key) {
			return key, true
		}
	}
	return "", false
}

// editItem changes a port, a container's variable, a rule or a subject in place. It reports false for anything else.
func editItem(item any) bool {
	fields, _ := item.(map[string]any)
	port, isPort := fields["port"].(int64)
	switch {
	case isPort && fields["nodePort"] == nil:
		fields["port"] = port%65535 + 1
	case fields["image"] != nil:
		// Another image would be pulled, and an operator may leave what was only added.
		return editItem(firstOf(fields["env"]))
	case fields["value"] != nil:
		fields["value"] = edited
	case fields["verbs"] != nil:
		fields["verbs"] = []any{edited}
	case fields["kind"] != nil && fields["name"] != nil:
		fields["name"] = edited
	default:
		return false
	}
	return true
}

func firstOf(list any) any {
	if items, _ := list.([]any); len(items) > 0 {
		return items[0]
	}
	return nil
}
