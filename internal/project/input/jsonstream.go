package input

import (
	"bytes"
	"encoding/json"

	"go.yaml.in/yaml/v3"
)

// parseJSONStream reads JSON values that follow one another, as jq prints them. It reports false for any other text.
func parseJSONStream(text []byte) ([]*yaml.Node, bool) {
	var roots []*yaml.Node
	decoder := json.NewDecoder(bytes.NewReader(text))
	line, counted := 0, 0
	for decoder.More() {
		var value json.RawMessage
		if decoder.Decode(&value) != nil {
			return nil, false
		}
		parsed, err := parse(rewriteJSONEscapes(value))
		if err != nil {
			return nil, false
		}
		start := int(decoder.InputOffset()) - len(value)
		line += bytes.Count(text[counted:start], []byte("\n"))
		counted = start
		for _, root := range parsed {
			shiftLines(root, line)
		}
		roots = append(roots, parsed...)
	}
	return roots, len(bytes.TrimSpace(text[decoder.InputOffset():])) == 0
}
