package vary

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"
)

// maxEntries bounds the lists and maps that are made up to reach a minimum size.
const maxEntries = 8

// candidate is a value that a field might be given.
type candidate struct {
	value any
	bad   bool
	// isEdge marks a number that programs often mishandle, which does not wait for the ordinary ones.
	isEdge bool
	// rank is added to that of the field.
	rank int
}

// candidates returns the valid values for a field other than the current one, which is nil or a scalar.
func (v *validator) candidates(f *field, current any) []candidate {
	var proposed []candidate
	switch {
	case isOpaque(f.schema):
		return nil
	case len(f.schema.Enum) > 0:
		for _, member := range f.schema.Enum {
			proposed = append(proposed, candidate{value: decode(member.Raw)})
		}
	case f.schema.Type == "object":
		proposed = v.objects(f)
	case f.schema.Type == "array":
		proposed = v.lists(f)
	default:
		proposed = scalars(f, current)
	}
	valid := v.keepValid(f, proposed, current)
	if f.schema.Type != "string" || formats[f.schema.Format] != nil || len(f.schema.Enum) > 0 {
		return valid
	}
	// For some fields, such as references, every value that is made up is bad.
	isUsual := func(c candidate) bool { return c.value != "" && c.bad == proposed[0].bad }
	if slices.ContainsFunc(valid, isUsual) {
		return valid
	}
	return append(v.keepValid(f, stringsByShape(f, proposed[0].bad), current), valid...)
}

// keepValid also drops repeats, and ranks each value after those before it.
func (v *validator) keepValid(f *field, proposed []candidate, current any) []candidate {
	seen := map[string]bool{"null": true, encode(current): true}
	var valid []candidate
	for _, c := range proposed {
		text := encode(c.value)
		if seen[text] || v.violations(f.schema, c.value) > 0 {
			continue
		}
		seen[text] = true
		if !c.bad && !c.isEdge {
			c.rank += min(len(valid), 3)
		}
		valid = append(valid, c)
	}
	return valid
}

// plausible returns the most ordinary value for a field.
func (v *validator) plausible(f *field) (candidate, bool) {
	if value := f.defaultValue(); value != nil && v.violations(f.schema, value) == 0 {
		return candidate{value: value}, true
	}
	if isOpaque(f.schema) {
		return candidate{value: map[string]any{}}, !f.schema.XEmbeddedResource
	}
	all := v.candidates(f, nil)
	if len(all) == 0 {
		return candidate{}, false
	}
	return candidate{value: all[0].value, bad: all[0].bad}, true
}

func (v *validator) objects(f *field) []candidate {
	proposed := examples(f)
	if mapValues(f.schema) != nil {
		return append(proposed, v.filledMap(f), candidate{value: map[string]any{}, rank: 4})
	}
	if c, ok := v.smallestObject(f); ok {
		proposed = append(proposed, c)
	}
	return proposed
}

// smallestObject has the required fields, and those without which an item or a reference means nothing.
func (v *validator) smallestObject(f *field) (candidate, bool) {
	keys := slices.Clone(requiredKeys(f.schema))
	if _, hasName := f.schema.Properties["name"]; hasName && (f.isItem || isReference(f)) {
		keys = append(keys, "name")
	}
	if f.isItem {
		keys = append(keys, f.parent.schema.XListMapKeys...)
	}
	for _, alternatives := range [][]props{f.schema.OneOf, f.schema.AnyOf} {
		if len(alternatives) > 0 {
			keys = append(keys, alternatives[0].Required...)
		}
	}
	object, bad := map[string]any{}, false
	for i, key := range append(keys, slices.Sorted(maps.Keys(f.schema.Properties))...) {
		if i >= len(keys) && len(object) >= atLeast(f.schema.MinProperties, 0) {
			break
		}
		if object[key] != nil {
			continue
		}
		c, ok := v.plausible(f.child(key))
		if !ok {
			return candidate{}, false
		}
		object[key], bad = c.value, bad || c.bad
	}
	return candidate{value: object, bad: bad}, true
}

func (v *validator) filledMap(f *field) candidate {
	object, bad := map[string]any{}, false
	for range atLeast(f.schema.MinProperties, 1) {
		if child, c, ok := v.newEntry(f, object); ok {
			object[child.key], bad = c.value, bad || c.bad
		}
	}
	return candidate{value: object, bad: bad}
}

// newEntry returns a key that a map does not have, and a value for it.
func (v *validator) newEntry(f *field, object map[string]any) (*field, candidate, bool) {
	if values := mapValues(f.schema); values == nil || isOpaque(values) {
		return nil, candidate{}, false
	}
	for _, key := range mapKeys(f) {
		if _, taken := object[key]; !taken {
			child := f.child(key)
			c, ok := v.plausible(child)
			return child, c, ok
		}
	}
	return nil, candidate{}, false
}

func (v *validator) lists(f *field) []candidate {
	list, bad := []any{}, false
	for range atLeast(f.schema.MinItems, 1) {
		if c, ok := v.newItem(f, list); ok {
			list, bad = append(list, c.value), bad || c.bad
		}
	}
	if len(list) == 0 {
		return []candidate{{value: list, rank: 4}}
	}
	return []candidate{{value: list, bad: bad}, {value: []any{}, rank: 3}}
}

// newItem returns an item that differs from those in a list, in its name if it has one.
func (v *validator) newItem(f *field, list []any) (candidate, bool) {
	item := f.item(len(list))
	proposed := v.candidates(item, nil)
	// The user's own item is likelier to be accepted than one that has only the required fields.
	if len(list) > 0 && len(examples(item)) == 0 {
		proposed = append(v.copies(item, list[len(list)-1]), proposed...)
	}
	for _, c := range proposed {
		isTaken := func(other any) bool { return identity(item, other) == identity(item, c.value) }
		if !slices.ContainsFunc(list, isTaken) {
			return candidate{value: c.value, bad: c.bad}, true
		}
	}
	return candidate{}, false
}

// identityKeys returns the fields that tell an item from the others. Many lists have some but do not declare them.
func identityKeys(item *field) []string {
	keys := slices.Clone(item.parent.schema.XListMapKeys)
	for _, key := range []string{"name", "port", "containerPort", "mountPath"} {
		if _, declared := item.schema.Properties[key]; declared {
			keys = append(keys, key)
		}
	}
	return slices.DeleteFunc(keys, func(key string) bool { return key == "protocol" && len(keys) > 1 })
}

func identity(item *field, value any) string {
	object, _ := value.(map[string]any)
	for _, key := range identityKeys(item) {
		if object[key] != nil {
			return fmt.Sprint(key, "=", object[key])
		}
	}
	return encode(value)
}

// copies returns an item like model with another identity, if one can be made.
func (v *validator) copies(item *field, model any) []candidate {
	original, isObject := model.(map[string]any)
	if !isObject || isOpaque(item.schema) {
		return nil
	}
	object, bad := runtime.DeepCopyJSON(original), false
	capCounts(item, object)
	for _, key := range identityKeys(item) {
		if original[key] == nil {
			continue
		}
		others := v.candidates(item.child(key), original[key])
		if len(others) == 0 {
			return nil
		}
		object[key], bad = others[0].value, bad || others[0].bad
	}
	return v.keepValid(item, []candidate{{value: object, bad: bad}}, model)
}

// capCounts keeps a copied group of pods small.
func capCounts(f *field, value any) {
	switch value := value.(type) {
	case []any:
		for i := range value {
			capCounts(f.item(i), value[i])
		}
	case map[string]any:
		for key := range value {
			if number, isInteger := value[key].(int64); isInteger && isCount(strings.ToLower(key)) {
				value[key] = min(number, maxCount)
			}
			capCounts(f.child(key), value[key])
		}
	}
}

func atLeast(minimum *int64, floor int) int {
	if minimum == nil {
		return floor
	}
	return max(int(min(*minimum, maxEntries)), floor)
}
