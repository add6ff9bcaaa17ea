package vary

import (
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"
)

const (
	// A pod template has thousands of fields, so only the nearest absent ones are looked at.
	maxAbsentFields = 2000
	maxMissing      = 6
	// Later entries of a list or map are like the first ones, and are ranked lower.
	firstEntries = 3
)

// edit is a variation that has not been made yet. Most never are.
type edit struct {
	field *field
	// value is nil for a removal.
	value  any
	phrase string
	bad    bool
	rank   int
}

// walker collects the edits of one resource.
type walker struct {
	*validator
	edits []*edit
	// absent is a queue, so that shallow fields are visited first.
	absent []*field
}

func (w *walker) walk(root *field, object map[string]any) {
	w.visitObject(root, object, 0)
	for i := 0; i < len(w.absent) && i < maxAbsentFields; i++ {
		w.visitAbsent(w.absent[i])
	}
}

func (w *walker) add(f *field, c candidate, phrase string, rank int) {
	// Fields of spec and their children have no penalty.
	rank += c.rank + min(max(f.depth-2, 0)/2, 3)
	if f.immutable {
		rank += 4
	}
	if c.bad {
		rank += 2
	}
	w.edits = append(w.edits, &edit{field: f, value: c.value, phrase: phrase, bad: c.bad, rank: min(rank, lastRank)})
}

func (w *walker) set(f *field, current any, rank int) {
	for _, c := range w.candidates(f, current) {
		if current != nil || encode(c.value) != encode(f.defaultValue()) {
			w.add(f, c, "set to "+abbreviate(c.value), rank)
		}
	}
}

func (w *walker) visitPresent(f *field, value any, rank int) {
	if f.schema == anything && f.parent.schema != anything {
		rank += 2
	}
	if f.isItem || mapValues(f.parent.schema) != nil {
		w.add(f, candidate{}, "removed", rank)
	} else if !f.isRequired() && encode(value) != encode(f.defaultValue()) {
		w.add(f, candidate{}, "left out", rank)
	}
	switch value := value.(type) {
	case map[string]any:
		w.empty(f, map[string]any{}, rank)
		w.visitObject(f, value, rank)
	case []any:
		w.empty(f, []any{}, rank)
		w.visitList(f, value, rank)
	default:
		w.set(f, value, rank)
	}
}

func (w *walker) empty(f *field, value any, rank int) {
	if f.schema != anything && !f.isItem {
		w.add(f, candidate{value: value}, "emptied", rank+1)
	}
}

func (w *walker) visitObject(f *field, object map[string]any, rank int) {
	for i, key := range slices.Sorted(maps.Keys(object)) {
		if object[key] == nil || isFixed(f, key) {
			continue
		}
		if i >= firstEntries && mapValues(f.schema) != nil {
			w.visitPresent(f.child(key), object[key], rank+3)
		} else {
			w.visitPresent(f.child(key), object[key], rank)
		}
	}
	if child, c, ok := w.newEntry(f, object); ok {
		w.add(child, c, "added as "+abbreviate(c.value), rank+1)
	}
	w.queueProperties(f, object)
}

func (w *walker) visitList(f *field, list []any, rank int) {
	for i, value := range list {
		if value != nil {
			w.visitPresent(f.item(i), value, rank+min(i, firstEntries))
		}
	}
	if c, ok := w.newItem(f, list); ok {
		w.add(f.item(len(list)), c, "added as "+abbreviate(c.value), rank+1)
	}
}

func (w *walker) queueProperties(f *field, object map[string]any) {
	if f.missing >= maxMissing || len(w.absent) >= maxAbsentFields {
		return
	}
	for _, key := range slices.Sorted(maps.Keys(f.schema.Properties)) {
		if object[key] != nil || isFixed(f, key) || hostAccessName.MatchString(key) {
			continue
		}
		child := f.child(key)
		// The operator sees a field that has a default, and reads an absent spec as an empty one.
		if child.schema.Default == nil && f.parent != nil {
			child.missing = f.missing + 1
		} else {
			child.missing = f.missing
		}
		w.absent = append(w.absent, child)
	}
}

func (w *walker) visitAbsent(f *field) {
	if isOpaque(f.schema) {
		return
	}
	rank := 2 + f.missing
	// Operators often merge labels and annotations into what is there, and so never remove one.
	if values := mapValues(f.schema); values != nil && values.Type == "string" && !selectorName.MatchString(f.name) {
		rank = max(rank-3, 1)
	}
	w.set(f, nil, rank)
	if f.schema.Type == "array" {
		f = f.item(0)
		f.missing++
	}
	w.queueProperties(f, nil)
}

// isFixed reports whether a key says what an object is, or is not the user's to write.
func isFixed(f *field, key string) bool {
	if f.parent == nil {
		return key == "apiVersion" || key == "kind" || key == "metadata" || key == "status"
	}
	_, hasSpec := f.schema.Properties["spec"]
	return (hasSpec || f.schema.XEmbeddedResource) && (key == "apiVersion" || key == "kind" || key == "status")
}

// apply makes an edit below f, in place, and returns f's new value. It fills in the parents that are absent.
func (w *walker) apply(f *field, value any, steps []*field, e *edit) (any, bool) {
	if len(steps) == 0 {
		return runtime.DeepCopyJSONValue(e.value), true
	}
	if value == nil {
		c, ok := w.parentValue(f)
		if !ok {
			return nil, false
		}
		value, e.bad = runtime.DeepCopyJSONValue(c.value), e.bad || c.bad
	}
	next, removes := steps[0], len(steps) == 1 && e.value == nil
	ok := false
	switch container := value.(type) {
	case map[string]any:
		if removes {
			delete(container, next.key)
			return container, true
		}
		container[next.key], ok = w.apply(next, container[next.key], steps[1:], e)
	case []any:
		if removes {
			return slices.Delete(container, next.index, next.index+1), true
		}
		if next.index == len(container) {
			container = append(container, nil)
		}
		container[next.index], ok = w.apply(next, container[next.index], steps[1:], e)
		value = container
	}
	return value, ok
}

// parentValue is what an absent field gets so that it can hold a child. Its default keeps the other children as they were.
func (w *walker) parentValue(f *field) (candidate, bool) {
	if value := f.defaultValue(); value != nil {
		return candidate{value: value}, true
	}
	if f.isItem || f.schema.Type == "array" {
		return w.plausible(f)
	}
	return w.smallestObject(f)
}

func abbreviate(value any) string {
	const limit = 80
	text := encode(value)
	if len(text) > limit {
		return strings.ToValidUTF8(text[:limit], "") + "…"
	}
	return text
}
