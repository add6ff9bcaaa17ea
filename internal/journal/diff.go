package journal

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/secret"
)

const (
	mostChanges  = 60
	longestValue = 300
)

var (
	// bookkeeping changes with every write, or repeats the rest.
	bookkeeping = []string{
		"apiVersion", "kind", "metadata.name", "metadata.namespace", "metadata.generateName", "metadata.uid", "metadata.resourceVersion", "metadata.generation",
		"metadata.creationTimestamp", "metadata.managedFields", "metadata.annotations.kubectl.kubernetes.io/last-applied-configuration",
	}
	// aTime is in RFC 3339 or as Go prints one, or is Unix time.
	aTime = regexp.MustCompile(`\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(\.\d+)?( ?(Z|[+-]\d\d:?\d\d))?( [A-Z]+)?( m=[+-][\d.]+)?|\b[12]\d{9}(\d{3}){0,3}\b`)
)

// IsReal reports whether a change is of more than a time.
func IsReal(change event.Change) bool {
	return aTime.ReplaceAllString(change.Before, "T") != aTime.ReplaceAllString(change.After, "T")
}

// Diff returns the fields that differ, by path. The values of a Secret's data are left out.
func Diff(before, after map[string]any, isSecret bool) []event.Change {
	d := differ{isSecret: isSecret}
	d.compare("", before, after)
	// If there are too many, those that say most stay.
	if len(d.changes) > mostChanges {
		slices.SortStableFunc(d.changes, func(a, b event.Change) int {
			return map[bool]int{true: 1}[IsReal(b)] - map[bool]int{true: 1}[IsReal(a)]
		})
	}
	return slices.Clip(d.changes[:min(len(d.changes), mostChanges)])
}

type differ struct {
	isSecret bool
	changes  []event.Change
}

func (d *differ) compare(at string, before, after any) {
	if slices.Contains(bookkeeping, at) || reflect.DeepEqual(before, after) {
		return
	}
	earlier, wasTree := children(before)
	later, isTree := children(after)
	if !wasTree || !isTree {
		d.note(at, before, after)
		return
	}
	steps := slices.AppendSeq(slices.Collect(maps.Keys(earlier)), maps.Keys(later))
	for _, step := range slices.Compact(slices.Sorted(slices.Values(steps))) {
		d.compare(strings.TrimPrefix(at+step, "."), earlier[step], later[step])
	}
}

// children takes nothing for an empty tree. It knows a list's items by type or
// name, so that one that moves has not changed. A list of plain values is no tree.
func children(value any) (steps map[string]any, isTree bool) {
	steps = map[string]any{}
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

func (d *differ) note(at string, before, after any) {
	change := event.Change{Path: at, Before: show(before), After: show(after)}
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

// show leaves a long value out whole: part of a secret would no longer be known for one.
func show(value any) string {
	if value == nil {
		return ""
	}
	var encoded strings.Builder
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // it came from JSON
	text := strings.TrimSpace(encoded.String())
	if len(text) > longestValue {
		return fmt.Sprintf("(%d bytes, %.4x)", len(text), sha256.Sum256([]byte(text)))
	}
	return text
}
