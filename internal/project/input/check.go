package input

import (
	"strings"

	"go.yaml.in/yaml/v3"
)

// The limits are far above real use; docs/reference/configuration.md states them.
const (
	maxFileSize = 32 << 20
	maxDepth    = 500
	// maxAliased bounds the values that a file's aliases stand for. Text counts
	// as one more for each bytesPerValue.
	maxAliased    = 1_000_000
	bytesPerValue = 64
)

const (
	noBreakSpace = "a no-break space (U+00A0) is used for indentation; replace it with an ordinary space"
	keyIsNotText = "a key must be text; quote a value that starts with {{, or render the template first"
)

func tooLarge(file string) error {
	return Errorf(Position{File: file}, "the file is larger than the limit of %d MiB; split it", maxFileSize>>20)
}

func tooDeep(at Position) error {
	return Errorf(at, "values are nested more than the limit of %d levels deep", maxDepth)
}

// extent is the size of a node with its aliases expanded.
type extent struct{ values, height int }

// checker refuses what the parser lets through, so that Node's methods can
// follow aliases and merge keys with no checks of their own.
type checker struct {
	file    string
	anchors map[*yaml.Node]extent // those that have been walked to their end
	aliased int
	warn    func(error) // nil when it is strict
}

func (c *checker) at(node *yaml.Node) Position {
	return Node{File: c.file, Node: node}.Position()
}

func (c *checker) walk(node *yaml.Node, depth int) (extent, error) {
	if depth > maxDepth {
		return extent{}, tooDeep(c.at(node))
	}
	if node.Kind == yaml.AliasNode {
		return c.alias(node, depth)
	}
	size := extent{values: 1 + len(node.Value)/bytesPerValue}
	for _, child := range node.Content {
		inner, err := c.walk(child, depth+1)
		if err != nil {
			return extent{}, err
		}
		size.values += inner.values
		size.height = max(size.height, inner.height+1)
	}
	if node.Anchor != "" {
		c.anchors[node] = size
	}
	switch {
	case node.Kind != yaml.MappingNode:
		return size, nil
	case c.warn != nil:
		return size, c.flattenKeys(node)
	}
	return size, c.keys(node)
}

func (c *checker) alias(node *yaml.Node, depth int) (extent, error) {
	size, complete := c.anchors[node.Alias]
	c.aliased += size.values
	switch {
	case !complete:
		return size, Errorf(c.at(node), "the alias *%s is inside the value that it stands for", node.Value)
	case c.aliased > maxAliased:
		return size, Errorf(c.at(node), "aliases expand to more than the limit of %d values", maxAliased)
	case depth+size.height > maxDepth:
		return size, tooDeep(c.at(node))
	}
	return size, nil
}

func (c *checker) keys(mapping *yaml.Node) error {
	lines := make(map[string]int, len(mapping.Content)/2)
	for i := 0; i < len(mapping.Content); i += 2 {
		written := mapping.Content[i]
		key := resolve(written)
		first, repeated := lines[key.Value]
		switch {
		case key.Kind != yaml.ScalarNode:
			return Errorf(c.at(written), keyIsNotText)
		case isMerge(key):
			if err := c.merge(mapping.Content[i+1]); err != nil {
				return err
			}
			continue
		case repeated:
			return Errorf(c.at(written), "the key %q is already set on line %d", key.Value, first)
		case startsWithNoBreakSpace(key):
			return Errorf(c.at(written), noBreakSpace)
		}
		lines[key.Value] = written.Line
	}
	return nil
}

func startsWithNoBreakSpace(key *yaml.Node) bool {
	return key.Style == 0 && strings.HasPrefix(key.Value, "\u00a0")
}

func (c *checker) merge(value *yaml.Node) error {
	for _, source := range mergeSources(value) {
		if resolve(source).Kind != yaml.MappingNode {
			return Errorf(c.at(value), `"<<" must merge a mapping or a list of mappings`)
		}
	}
	return nil
}
