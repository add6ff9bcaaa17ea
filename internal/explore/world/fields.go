package world

import (
	"encoding/base64"
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"github.com/seatrial/seatrial/internal/explore/workload"
	"github.com/seatrial/seatrial/internal/journal/diff"
)

// removed is the value of a field that was taken from an object which somebody else has made.
const removed = "(removed)"

// Fields has values as JSON, by paths such as spec.containers[app].image. An empty list or mapping is as an absent one.
type Fields map[string]string

// Flatten returns the fields of an object that a client can choose. A Secret's values are decoded.
func Flatten(object map[string]any) Fields {
	fields := Fields{}
	if object == nil {
		return fields
	}
	content := workload.Content(object)
	metadata, _ := content["metadata"].(map[string]any)
	// Finalizers are a set, and are added in any order.
	finalizers, _ := metadata["finalizers"].([]any)
	delete(metadata, "finalizers")
	for _, finalizer := range finalizers {
		name, _ := finalizer.(string)
		fields["metadata.finalizers["+name+"]"] = "present"
	}
	if data, _ := content["data"].(map[string]any); object["kind"] == "Secret" {
		delete(content, "data")
		for key, value := range data {
			encoded, _ := value.(string)
			text, _ := base64.StdEncoding.DecodeString(encoded) // The server has encoded it.
			// JSON would make the same of all bytes that are not text.
			fields["data."+key] = strconv.Quote(string(text))
		}
	}
	fields.Add("", content)
	return fields
}

// Add adds a value's parts beneath a path.
func (f Fields) Add(path string, value any) {
	children, isTree := diff.Children(value)
	for step, child := range children {
		f.Add(strings.TrimPrefix(path+step, "."), child)
	}
	if !isTree {
		var encoded strings.Builder
		encoder := json.NewEncoder(&encoded)
		encoder.SetEscapeHTML(false)
		_ = encoder.Encode(value) // It was decoded from JSON.
		f[path] = strings.TrimSpace(encoded.String())
	}
}

// IsStatus reports whether a path is within an object's status.
func IsStatus(path string) bool { return strings.HasPrefix(path, "status.") }

// Paths returns the paths of any of several objects, sorted.
func Paths(all ...Fields) []string {
	var paths []string
	for _, fields := range all {
		for path := range fields {
			paths = append(paths, path)
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}
