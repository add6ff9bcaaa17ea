package input

import (
	"strings"

	"go.yaml.in/yaml/v3"
)

const (
	noBreakSpace = "a no-break space (U+00A0) is used for indentation; replace it with an ordinary space"
	keyIsNotText = "a key must be text; quote a value that starts with {{, or render the template first"
)

// extent is the size of a node with its aliases expanded.
type extent struct{ values, height int }

// checker refuses what the parser lets through, so that Node's methods can
// follow aliases and merge keys with no checks of their own.
type checker struct {
	file    string
	anchors map[*yaml.Node]extent // those that have been walked to their end
	// aliased counts the values that aliases stand for, merged the keys that "<<" copies, and levels the depths of all values.
	aliased, merged, levels int
	forKustomize            bool
	warn                    func(error) // nil when it is strict
}

func (c *checker) at(node *yaml.Node) Position {
	return Node{File: c.file, Node: node}.Position()
}

func (c *checker) walk(node *yaml.Node, depth int) (extent, error) {
	if depth > maxDepth {
		return extent{}, tooDeep(c.at(node))
	}
	if c.levels += depth; c.levels > maxLevels {
		return extent{}, overLimit(c.at(node), "too many values are nested this deep; flatten them, or split the file")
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
	case c.forKustomize && size.values > maxKustomizeValues:
		return size, tooLargeForKustomize(c.at(node), maxKustomizeValues, "keys and values")
	case node.Kind != yaml.MappingNode:
		return size, nil
	case c.forKustomize && len(node.Content)/2 > maxKustomizeKeys:
		return size, tooLargeForKustomize(c.at(node), maxKustomizeKeys, "keys")
	case c.warn != nil:
		return size, c.flattenKeys(node)
	}
	return size, c.keys(node)
}

func (c *checker) alias(node *yaml.Node, depth int) (extent, error) {
	size, complete := c.anchors[node.Alias]
	c.aliased += size.values
	c.levels += size.values * depth
	switch {
	case !complete:
		return size, overLimit(c.at(node), "the alias *%s is inside the value that it stands for", node.Value)
	case c.aliased > maxAliased:
		return size, tooManyAliased(c.at(node))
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
		if c.merged += len(resolve(source).Content) / 2; c.merged > maxAliased {
			return tooManyAliased(c.at(value))
		}
	}
	return nil
}
