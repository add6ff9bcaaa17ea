package trial

import (
	"encoding/base64"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/seatrial/seatrial/internal/api/faults"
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
	return trials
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
