// Package diff lists the fields that a write changed in a Kubernetes object, for the journal.
package diff

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/api/journal"
	"github.com/seatrial/seatrial/internal/secret"
)

const (
	maxChanges     = 60
	maxValueLength = 300
)

// ignoredFields change with every write, or repeat what the write itself says.
var ignoredFields = []string{
	"apiVersion", "kind", "metadata.name", "metadata.namespace", "metadata.generateName", "metadata.uid",
	"metadata.resourceVersion", "metadata.generation", "metadata.creationTimestamp", "metadata.managedFields",
	"metadata.annotations.kubectl.kubernetes.io/last-applied-configuration",
}

// Objects returns the fields that differ, sorted by path. The values of a Secret's data are left out.
func Objects(before, after map[string]any, isSecret bool) []event.Change {
	d := differ{isSecret: isSecret}
	d.compare("", before, after)
	if len(d.changes) <= maxChanges {
		return slices.Clip(d.changes)
	}
	// A copy does not keep the rest in memory.
	return slices.Clone(meaningfulFirst(d.changes)[:maxChanges])
}

// meaningfulFirst moves the changes of timestamps to the end, so that they are the first to be cut off.
func meaningfulFirst(changes []event.Change) []event.Change {
	var meaningful, timestamps []event.Change
	for _, change := range changes {
		if journal.IsMeaningful(change) {
			meaningful = append(meaningful, change)
		} else {
			timestamps = append(timestamps, change)
		}
	}
	return append(meaningful, timestamps...)
}

type differ struct {
	isSecret bool
	changes  []event.Change
}

func (d *differ) compare(at string, before, after any) {
	if slices.Contains(ignoredFields, at) || reflect.DeepEqual(before, after) {
		return
	}
	earlier, wasTree := Children(before)
	later, isTree := Children(after)
	if !wasTree || !isTree {
		d.record(at, before, after)
		return
	}
	steps := slices.AppendSeq(slices.Collect(maps.Keys(earlier)), maps.Keys(later))
	for _, step := range slices.Compact(slices.Sorted(slices.Values(steps))) {
		d.compare(strings.TrimPrefix(at+step, "."), earlier[step], later[step])
	}
}

// Children returns a value's parts by their step in a path, and false for a value that is
// compared whole: a scalar or a list of scalars. An absent value has no parts. A list's items
// are keyed by name or type, so that one that only moves has not changed.
func Children(value any) (map[string]any, bool) {
	steps := map[string]any{}
	switch value := value.(type) {
	case nil:
	case map[string]any:
		for key, child := range value {
			steps["."+key] = child
		}
	case []any:
		for i, item := range value {
			fields, isMapping := item.(map[string]any)
			if !isMapping {
				return nil, false
			}
			name, _ := fields["name"].(string)
			kind, _ := fields["type"].(string)
			step := "[" + cmp.Or(name, kind, strconv.Itoa(i)) + "]"
			if steps[step] != nil {
				step = "[#" + strconv.Itoa(i) + "]"
			}
			steps[step] = item
		}
	default:
		return nil, false
	}
	return steps, true
}

func (d *differ) record(at string, before, after any) {
	change := event.Change{Path: at, Before: format(before), After: format(after)}
	if d.isSecret && !strings.HasPrefix(at, "metadata.") && at != "type" {
		if change.Before != "" {
			change.Before = secret.Masked
		}
		if change.After != "" {
			change.After = "(new secret)"
		}
	}
	d.changes = append(d.changes, change)
}

// format returns a value as JSON. It replaces a long one with its size and hash,
// since a secret that was cut in two could not be masked.
func format(value any) string {
	if value == nil {
		return ""
	}
	var encoded strings.Builder
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // It was decoded from JSON.
	text := strings.TrimSpace(encoded.String())
	if len(text) > maxValueLength {
		return fmt.Sprintf("(%d bytes, %.4x)", len(text), sha256.Sum256([]byte(text)))
	}
	return text
}
