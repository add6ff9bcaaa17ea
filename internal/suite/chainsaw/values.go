package chainsaw

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"strings"

	"helm.sh/helm/v4/pkg/strvals"

	"github.com/seatrial/seatrial/internal/project/config"
	"github.com/seatrial/seatrial/internal/project/input"
	"github.com/seatrial/seatrial/internal/suite/chainsaw/match"
)

// Values is what the command line gives for $values.
type Values struct {
	// Documents are those of the --values files.
	Documents      []input.Node
	Set, SetString []string
	// Warnings are from reading Documents.
	Warnings []error
}

// over merges the values onto those of a suite's own files.
func (v Values) over(files []config.Path, warn func(error)) (map[string]any, error) {
	var documents []input.Node
	for _, file := range files {
		if _, err := os.Stat(file.Name); errors.Is(err, fs.ErrNotExist) {
			return nil, input.Errorf(file.At, "%s does not exist%s", input.Display(file.Name), input.SuggestPath("", file.Name))
		}
		found, err := input.Reader{Warn: warn}.ReadYAML(file.Name)
		if err != nil {
			return nil, err
		}
		documents = append(documents, found...)
	}
	values := map[string]any{}
	for _, document := range append(documents, v.Documents...) {
		layer, err := decodeValues(document)
		if err != nil {
			return nil, err
		}
		merge(values, layer)
	}
	setErr := assign("--set", v.Set, strvals.ParseInto, values)
	setStringErr := assign("--set-string", v.SetString, strvals.ParseIntoString, values)
	return values, errors.Join(setErr, setStringErr)
}

// decodeValues goes through JSON, because Chainsaw's expressions see every number from a file as a float.
func decodeValues(document input.Node) (map[string]any, error) {
	if !document.IsMapping() {
		return nil, input.Errorf(document.Position(), "values must be a mapping from names to values")
	}
	value, err := document.Value()
	if err != nil {
		return nil, err
	}
	notJSON := input.Errorf(document.Position(), "the values cannot be written as JSON")
	encoded, err := json.Marshal(value)
	if err != nil {
		return nil, notJSON
	}
	var values map[string]any
	if err := json.Unmarshal(encoded, &values); err != nil {
		return nil, notJSON
	}
	return values, nil
}

func merge(into, layer map[string]any) {
	for key, value := range layer {
		inner, isMap := value.(map[string]any)
		if earlier, wasMap := into[key].(map[string]any); isMap && wasMap {
			merge(earlier, inner)
		} else {
			into[key] = value
		}
	}
}

func assign(flag string, assignments []string, parse func(string, map[string]any) error, values map[string]any) error {
	for _, assignment := range assignments {
		if err := match.Guard(func() error { return parse(assignment, values) }); err != nil {
			// The value is left out: it may be a password.
			key, _, _ := strings.Cut(assignment, "=")
			return input.Errorf(input.Position{},
				`%s %s: write KEY=VALUE, with \, for a comma in the value, and with no key beneath one that is not a mapping`, flag, key)
		}
	}
	return nil
}
