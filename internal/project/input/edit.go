package input

import (
	"slices"
	"strconv"

	"go.yaml.in/yaml/v3"
)

// These return a changed copy of a node, at the same place. The original may be
// shared through an anchor, so it is never modified.

// With returns a mapping in which key has value. It copies the mapping, so use WithAll to set many keys.
func (n Node) With(key, value Node) Node { return n.WithAll([]Change{{Key: key, Value: value}}) }

// Change is a key and its new value. The zero Value removes the key.
type Change struct{ Key, Value Node }

// WithAll returns a mapping with the changes made. New keys come last.
func (n Node) WithAll(changes []Change) Node {
	if len(changes) == 0 {
		return n
	}
	entries := n.entries()
	places := make(map[string]int, len(entries))
	for i, e := range entries {
		places[e.name()] = i
	}
	for _, change := range changes {
		changed := entry{change.Key, change.Value}
		if i, found := places[changed.name()]; found {
			entries[i] = changed
		} else {
			places[changed.name()] = len(entries)
			entries = append(entries, changed)
		}
	}
	return n.withEntries(slices.DeleteFunc(entries, func(e entry) bool { return e.value.Node == nil }))
}

// Without returns a mapping that lacks the keys.
func (n Node) Without(keys ...string) Node {
	return n.withEntries(slices.DeleteFunc(n.entries(), func(e entry) bool { return slices.Contains(keys, e.name()) }))
}

func (n Node) withEntries(entries []entry) Node {
	if !n.IsMapping() {
		return n
	}
	changed := *resolve(n.Node)
	changed.Content = nil
	for _, e := range entries {
		changed.Content = append(changed.Content, e.key.Node, e.value.Node)
	}
	return n.child(&changed)
}

// WithItems returns a list of other items.
func (n Node) WithItems(items []Node) Node {
	changed := *resolve(n.Node)
	changed.Content = nil
	for _, item := range items {
		changed.Content = append(changed.Content, item.Node)
	}
	return n.child(&changed)
}

// WithText returns a single value with another text. Unless it was quoted, that
// may make it a number or a boolean, but only one that is spelt in the usual way.
func (n Node) WithText(text string) Node {
	changed := *resolve(n.Node)
	changed.Value, changed.Tag = text, ""
	if changed.Style != 0 || !isCanonicalScalar(text) {
		changed.Style, changed.Tag = yaml.DoubleQuotedStyle, "!!str"
	}
	return n.child(&changed)
}

// isCanonicalScalar reports whether text is true, false or an integer with no leading zero or plus sign.
func isCanonicalScalar(text string) bool {
	if number, err := strconv.Atoi(text); err == nil {
		return strconv.Itoa(number) == text
	}
	return text == "true" || text == "false"
}
