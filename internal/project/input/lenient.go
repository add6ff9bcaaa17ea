package input

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Reader reads YAML. The zero Reader is strict.
type Reader struct {
	// Warn, if set, makes it read as kubectl and Chainsaw read a manifest. It gets
	// an *Error for each thing that they let pass although it is likely a mistake.
	Warn func(error)
	// JSONStreams makes it read JSON values that follow one another, as kubectl does and Chainsaw does not.
	JSONStreams bool
	// ForKustomize adds the lower limits that kustomize needs.
	ForKustomize bool
}

// flattenKeys rewrites a mapping so that it has each key once and no merge key.
// As in Kubernetes' parser, what is written later wins, even if it is merged.
func (c *checker) flattenKeys(mapping *yaml.Node) error {
	flat := flatMapping{checker: c, slots: map[string]slot{}}
	for pair := range slices.Chunk(mapping.Content, 2) {
		written, value := pair[0], pair[1]
		key := resolve(written)
		if key.Kind != yaml.ScalarNode {
			return Errorf(c.at(written), keyIsNotText)
		}
		if !isMerge(key) {
			if startsWithNoBreakSpace(key) {
				c.warn(Errorf(c.at(written), noBreakSpace))
			}
			flat.set(written, value, written)
			continue
		}
		if err := c.merge(value); err != nil {
			return err
		}
		// Within one list of sources, the earlier wins. Each source is flat already.
		for _, source := range slices.Backward(mergeSources(value)) {
			for merged := range slices.Chunk(resolve(source).Content, 2) {
				flat.set(merged[0], merged[1], written)
			}
		}
	}
	mapping.Content = flat.content
	return nil
}

// flatMapping collects the keys and values of a mapping, each key once.
type flatMapping struct {
	*checker
	slots   map[string]slot
	content []*yaml.Node
}

// slot is where a key is in flatMapping.content, and whether it came from a merge.
type slot struct {
	index  int
	merged bool
}

// set adds or replaces a key. written is the key itself, or the "<<" that brought it.
// It warns when it replaces a value that was written in this very mapping.
func (m *flatMapping) set(key, value, written *yaml.Node) {
	name := m.keyName(key)
	merged := written != key
	earlier, repeated := m.slots[name]
	if !repeated {
		m.slots[name] = slot{index: len(m.content), merged: merged}
		m.content = append(m.content, key, value)
		return
	}
	line := m.content[earlier.index].Line
	switch {
	case earlier.merged:
	case merged:
		m.warn(Errorf(m.at(written), `"<<" replaces the key %q of line %d; put "<<" first to keep that`, name, line))
	default:
		m.warn(Errorf(m.at(written), "the key %q is already set on line %d; only the last value counts", name, line))
	}
	m.slots[name] = slot{index: earlier.index, merged: merged}
	m.content[earlier.index] = key
	m.content[earlier.index+1] = value
}

// keyName returns a key as JSON will have it, where yes and true are the same.
func (c *checker) keyName(key *yaml.Node) string {
	value, err := Node{File: c.file, Node: key}.scalar()
	if err != nil {
		return resolve(key).Value // Node.Value reports it.
	}
	return fmt.Sprint(value)
}

var documentSeparator = regexp.MustCompile(`(?m)^---[ \t]*(#.*)?$`)

// parsePieces reads text that is not one valid stream as Kubernetes does: it cuts
// at each "---", and reads no further in a piece than its first value reaches.
func parsePieces(text []byte) ([]*yaml.Node, error) {
	var roots []*yaml.Node
	linesAbove := 0
	for _, piece := range documentSeparator.Split(string(text), -1) {
		if !onlyComments(piece) {
			var document yaml.Node
			if err := yaml.NewDecoder(strings.NewReader(piece)).Decode(&document); err != nil {
				return nil, err
			}
			shiftLines(&document, linesAbove)
			roots = append(roots, document.Content...)
		}
		linesAbove += strings.Count(piece, "\n")
	}
	return roots, nil
}

func onlyComments(text string) bool {
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		if line != "" && !strings.HasPrefix(line, "#") {
			return false
		}
	}
	return true
}

func shiftLines(node *yaml.Node, lines int) {
	node.Line += lines
	for _, child := range node.Content {
		shiftLines(child, lines)
	}
}
