package chainsaw

import (
	"fmt"
	"maps"
	"slices"
	"strings"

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
	// An annotation on the whole test applies only to assertions that mention the status.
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

// observedGenerations returns the observedGeneration of the status and of each condition
// that the assertion names. If there is none, it returns those of all conditions.
func observedGenerations(object *unstructured.Unstructured, assertion string) map[string]int64 {
	named, all := map[string]int64{}, map[string]int64{}
	if generation, found, _ := unstructured.NestedInt64(object.Object, "status", "observedGeneration"); found {
		named["status.observedGeneration"] = generation
	}
	words := strings.FieldsFunc(assertion, func(r rune) bool { return strings.ContainsRune(" :'\"`[]()", r) })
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
		if slices.Contains(words, conditionType) {
			named[path] = generation
		}
	}
	if len(named) == 0 {
		return all
	}
	return named
}
