package input

import (
	"fmt"
	"iter"
	"slices"
	"strconv"

	"go.yaml.in/yaml/v3"
)

// Node is a value in a user's file. Its methods follow aliases and merge keys,
// and treat the zero Node as an absent value.
type Node struct {
	File string
	*yaml.Node
}

// Position returns where the value starts.
func (n Node) Position() Position {
	if n.Node == nil {
		return Position{File: n.File}
	}
	return Position{File: n.File, Line: n.Line, Column: n.Column}
}

// IsMapping reports whether n holds keys and values.
func (n Node) IsMapping() bool { return n.is(yaml.MappingNode) }

// IsList reports whether n is a list.
func (n Node) IsList() bool { return n.is(yaml.SequenceNode) }

// IsNull reports whether n is absent, empty or null.
func (n Node) IsNull() bool {
	return n.Node == nil || n.is(yaml.ScalarNode) && resolve(n.Node).ShortTag() == "!!null"
}

// Text returns a single value as it is spelt, so that 1.10 and yes stay so. It
// returns false for a list, a mapping or null.
func (n Node) Text() (string, bool) {
	if !n.is(yaml.ScalarNode) || n.IsNull() {
		return "", false
	}
	return resolve(n.Node).Value, true
}

// Get returns the value of a mapping's key. It searches the mapping, so use All to visit every key.
func (n Node) Get(key string) (Node, bool) {
	entry, found := n.find(key)
	return entry.value, found
}

// Key returns the key itself, for messages about it rather than its value.
func (n Node) Key(key string) (Node, bool) {
	entry, found := n.find(key)
	return entry.key, found
}

// Keys returns a mapping's keys: its own in order, then those it merges.
func (n Node) Keys() []Node {
	var keys []Node
	for _, entry := range n.entries() {
		keys = append(keys, entry.key)
	}
	return keys
}

// All yields a mapping's keys with their values, in the order of Keys.
func (n Node) All() iter.Seq2[Node, Node] {
	return func(yield func(key, value Node) bool) {
		for _, entry := range n.entries() {
			if !yield(entry.key, entry.value) {
				return
			}
		}
	}
}

// Items returns the items of a list.
func (n Node) Items() []Node {
	if !n.IsList() {
		return nil
	}
	var items []Node
	for _, item := range resolve(n.Node).Content {
		items = append(items, n.child(item))
	}
	return items
}

// UnknownKey returns the error for a key n that is not among the known ones.
func (n Node) UnknownKey(known []string) error {
	name := resolve(n.Node).Value
	if len(known) == 0 {
		return Errorf(n.Position(), "unknown key %s; no keys are allowed here", quote(name))
	}
	return Errorf(n.Position(), "unknown key %s%s", quote(name), SuggestOrList(name, known))
}

// Mismatch returns the error "<subject> must be <want>, not <what n is>".
func (n Node) Mismatch(subject, want string) error {
	return Errorf(n.Position(), "%s must be %s, not %s", subject, want, n.describe())
}

func (n Node) describe() string {
	switch {
	case n.IsMapping():
		return "a mapping"
	case n.IsList():
		return "a list"
	case n.IsNull():
		return "empty"
	}
	text, _ := n.Text()
	switch value, _ := n.scalar(); value.(type) {
	case bool:
		return "the boolean " + text
	case int64, float64:
		return "the number " + text
	}
	return "the text " + quote(text)
}

// quote shows users' text in a message, cut short when it is long.
func quote(text string) string {
	const longest = 60
	if short := fmt.Sprintf("%.*s", longest, text); short != text {
		text = short + "…"
	}
	return strconv.Quote(text)
}

func (n Node) is(kind yaml.Kind) bool { return n.Node != nil && resolve(n.Node).Kind == kind }

func (n Node) child(node *yaml.Node) Node { return Node{File: n.File, Node: resolve(node)} }

type entry struct{ key, value Node }

func (e entry) name() string { return e.key.Node.Value }

func (n Node) find(key string) (entry, bool) {
	result, found := entry{key: Node{File: n.File}, value: Node{File: n.File}}, false
	n.visitEntries(func(e entry) bool {
		if e.name() == key {
			result, found = e, true
		}
		return !found
	})
	return result, found
}

// entries flattens a mapping. Its own keys win over merged ones, and an earlier
// merged mapping over a later.
func (n Node) entries() []entry {
	if !n.IsMapping() {
		return nil
	}
	content := resolve(n.Node).Content
	entries := make([]entry, 0, len(content)/2)
	n.visitEntries(func(e entry) bool {
		entries = append(entries, e)
		return true
	})
	if !slices.ContainsFunc(content, func(node *yaml.Node) bool { return isMerge(resolve(node)) }) {
		return entries
	}
	seen := make(map[string]bool, len(entries))
	return slices.DeleteFunc(entries, func(e entry) bool {
		repeated := seen[e.name()]
		seen[e.name()] = true
		return repeated
	})
}

// visitEntries visits a mapping's own entries and then those it merges, overridden ones too, until visit returns false.
func (n Node) visitEntries(visit func(entry) bool) bool {
	if !n.IsMapping() {
		return true
	}
	var sources []*yaml.Node
	for pair := range slices.Chunk(resolve(n.Node).Content, 2) {
		if isMerge(resolve(pair[0])) {
			sources = append(sources, mergeSources(pair[1])...)
		} else if !visit(entry{n.child(pair[0]), n.child(pair[1])}) {
			return false
		}
	}
	for _, source := range sources {
		if !n.child(source).visitEntries(visit) {
			return false
		}
	}
	return true
}

func resolve(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

func isMerge(key *yaml.Node) bool { return key.Tag == "!!merge" }

func mergeSources(value *yaml.Node) []*yaml.Node {
	if list := resolve(value); list.Kind == yaml.SequenceNode {
		return list.Content
	}
	return []*yaml.Node{value}
}
