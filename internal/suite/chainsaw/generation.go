package chainsaw

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// staleness says why an object's status does not describe its present spec, if
// the assertion demands that it does.
func (a *action) staleness(value any) string {
	fields, isObject := value.(map[string]any)
	if !isObject || !*a.demands().CurrentGeneration {
		return ""
	}
	object := &unstructured.Unstructured{Object: fields}
	// A demand of the whole test passes over objects that cannot meet it.
	if a.document.Annotations.CurrentGeneration == nil && !strings.Contains(fmt.Sprint(a.object.Object), "status") {
		return ""
	}
	observed := observedGenerations(object, fmt.Sprint(a.object.Object))
	if len(observed) == 0 {
		return "status.observedGeneration: absent here and in the conditions, so the status cannot be shown to be current"
	}
	for _, path := range slices.Sorted(maps.Keys(observed)) {
		if observed[path] != object.GetGeneration() {
			return fmt.Sprintf("%s: want the current generation %d, got %d", path, object.GetGeneration(), observed[path])
		}
	}
	return ""
}

// observedGenerations returns the status' own and those of the conditions that
// the assertion names. Lacking both, it returns those of all conditions.
func observedGenerations(object *unstructured.Unstructured, assertion string) map[string]int64 {
	named, all := map[string]int64{}, map[string]int64{}
	if generation, found, _ := unstructured.NestedInt64(object.Object, "status", "observedGeneration"); found {
		named["status.observedGeneration"] = generation
	}
	words := strings.FieldsFunc(assertion, func(r rune) bool { return strings.ContainsRune(" :'\"`[]()", r) })
	conditions, _, _ := unstructured.NestedSlice(object.Object, "status", "conditions")
	for _, item := range conditions {
		condition, _ := item.(map[string]any)
		kind, _ := condition["type"].(string)
		if generation, stamped := condition["observedGeneration"].(int64); stamped {
			path := fmt.Sprintf("observedGeneration of the condition %s", kind)
			if all[path] = generation; slices.Contains(words, kind) {
				named[path] = generation
			}
		}
	}
	if len(named) == 0 {
		return all
	}
	return named
}
