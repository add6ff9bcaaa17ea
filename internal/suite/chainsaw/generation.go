package chainsaw

import (
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// staleStatus says why an object's status does not describe its present spec, if
// seatrial/current-generation requires that it does. Otherwise it returns "".
func (a *action) staleStatus(value any) string {
	fields, isObject := value.(map[string]any)
	if !isObject || !*a.annotations().CurrentGeneration {
		return ""
	}
	object := &unstructured.Unstructured{Object: fields}
	use := a.StatusUse(a.tree())
	// An annotation on the whole test applies only to assertions that read the status.
	if a.document.Annotations.CurrentGeneration == nil && !use.Read {
		return ""
	}
	observed := observedGenerations(object, use.ConditionTypes)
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

// observedGenerations returns the observedGeneration of the status and of each condition
// of the given types. If there is none, it returns those of all conditions.
func observedGenerations(object *unstructured.Unstructured, types []string) map[string]int64 {
	named, all := map[string]int64{}, map[string]int64{}
	if generation, found, _ := unstructured.NestedInt64(object.Object, "status", "observedGeneration"); found {
		named["status.observedGeneration"] = generation
	}
	conditions, _, _ := unstructured.NestedSlice(object.Object, "status", "conditions")
	for _, item := range conditions {
		condition, _ := item.(map[string]any)
		generation, found := condition["observedGeneration"].(int64)
		if !found {
			continue
		}
		conditionType, _ := condition["type"].(string)
		path := "observedGeneration of the condition " + conditionType
		all[path] = generation
		if slices.Contains(types, conditionType) {
			named[path] = generation
		}
	}
	if len(named) == 0 {
		return all
	}
	return named
}
