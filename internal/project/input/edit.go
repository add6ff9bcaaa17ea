package input

import (
	"slices"
	"strconv"

	"go.yaml.in/yaml/v3"
)

// These return a changed copy of a node, at the same place. The original may be
// shared through an anchor, so it is never modified.

// With returns a mapping in which key has value.
func (n Node) With(key, value Node) Node {
	entries := n.entries()
	i := slices.IndexFunc(entries, func(e entry) bool { return e.name() == key.Node.Value })
	if i < 0 {
		return n.withEntries(append(entries, entry{key, value}))
	}
	entries[i] = entry{key, value}
	return n.withEntries(entries)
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
