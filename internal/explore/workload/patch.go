package workload

import (
	"maps"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"k8s.io/apimachinery/pkg/util/json"
)

// serverFields are the parts of metadata that are not for a client to choose.
var serverFields = []string{
	"uid", "resourceVersion", "generation", "creationTimestamp", "deletionTimestamp", "deletionGracePeriodSeconds", "managedFields",
}

// lastApplied repeats the object, so it would contradict every variation of it.
const lastApplied = "kubectl.kubernetes.io/last-applied-configuration"

// Patched returns fields with a merge patch applied.
func Patched(fields, patch map[string]any) map[string]any {
	return combine(jsonpatch.MergePatch, fields, patch)
}

// PatchBetween returns the merge patch that leads from one state of an object to another.
func PatchBetween(from, to map[string]any) map[string]any {
	return combine(jsonpatch.CreateMergePatch, Content(from), Content(to))
}

// combine ignores errors, which only what is not a JSON object can cause.
func combine(operation func(a, b []byte) ([]byte, error), a, b map[string]any) map[string]any {
	encode := func(fields map[string]any) []byte {
		if fields == nil {
			return []byte("{}")
		}
		encoded, _ := json.Marshal(fields)
		return encoded
	}
	combined, _ := operation(encode(a), encode(b))
	fields := map[string]any{}
	_ = json.Unmarshal(combined, &fields)
	return fields
}

// Content returns an object without its Ref, and without what the server has set.
func Content(object map[string]any) map[string]any {
	content := without(object, "apiVersion", "kind", "metadata")
	metadata := without(object["metadata"], append([]string{"name", "generateName", "namespace", "annotations"}, serverFields...)...)
	original, _ := object["metadata"].(map[string]any)
	if annotations := without(original["annotations"], lastApplied); len(annotations) > 0 {
		metadata["annotations"] = annotations
	}
	// An empty mapping keeps a patch that removes the last label from removing all of the metadata.
	content["metadata"] = metadata
	return content
}

func without(mapping any, keys ...string) map[string]any {
	fields, _ := mapping.(map[string]any)
	rest := map[string]any{}
	maps.Copy(rest, fields)
	for _, key := range keys {
		delete(rest, key)
	}
	return rest
}
