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
}

// settleKeys rewrites a mapping so that it has each key once and no merge key.
// As in Kubernetes' parser, what is written later wins, even if it is merged.
func (c *checker) settleKeys(mapping *yaml.Node) error {
	type slot struct {
		index  int
		merged bool
	}
	slots := map[string]slot{}
	var content []*yaml.Node
	// The warning is for a value that is lost although it was written in this very mapping.
	set := func(key, value, written *yaml.Node) {
		name := c.keyName(key)
		merged := written != key
		earlier, repeated := slots[name]
		if !repeated {
			slots[name] = slot{index: len(content), merged: merged}
			content = append(content, key, value)
			return
		}
		line := content[earlier.index].Line
		switch {
		case earlier.merged:
		case merged:
			c.warn(Errorf(c.at(written), `"<<" replaces the key %q of line %d; put "<<" first to keep that`, name, line))
		default:
			c.warn(Errorf(c.at(written), "the key %q is already set on line %d; only the last value counts", name, line))
		}
		slots[name] = slot{index: earlier.index, merged: merged}
		content[earlier.index], content[earlier.index+1] = key, value
	}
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
			set(written, value, written)
			continue
		}
		if err := c.merge(value); err != nil {
			return err
		}
		// Within one list of sources, the earlier wins. Each source is settled already.
		for _, source := range slices.Backward(mergeSources(value)) {
			for merged := range slices.Chunk(resolve(source).Content, 2) {
				set(merged[0], merged[1], written)
			}
		}
	}
	mapping.Content = content
	return nil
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

// parseApart reads text that is not one valid stream as Kubernetes does: it cuts
// at each "---", and reads no further in a piece than its first value reaches.
func parseApart(text []byte) ([]*yaml.Node, error) {
	var roots []*yaml.Node
	linesAbove := 0
	for _, piece := range documentSeparator.Split(string(text), -1) {
		if !onlyComments(piece) {
			var document yaml.Node
			if err := yaml.NewDecoder(strings.NewReader(piece)).Decode(&document); err != nil {
				return nil, err
			}
			moveDown(&document, linesAbove)
			roots = append(roots, document.Content...)
		}
		linesAbove += strings.Count(piece, "\n")
	}
	return roots, nil
}

func onlyComments(text string) bool {
	for line := range strings.Lines(text) {
		if line = strings.TrimSpace(line); line != "" && !strings.HasPrefix(line, "#") {
			return false
		}
	}
	return true
}

func moveDown(node *yaml.Node, lines int) {
	node.Line += lines
	for _, child := range node.Content {
		moveDown(child, lines)
	}
}
