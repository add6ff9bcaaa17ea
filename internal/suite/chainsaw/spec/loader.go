package spec

import (
	"slices"
	"strings"

	"github.com/seatrial/seatrial/internal/project/input"
)

const (
	group      = "chainsaw.kyverno.io"
	apiVersion = group + "/v1alpha1"
)

// loader reads one document and collects everything that is wrong with it.
type loader struct {
	Diagnostics
	dir string
	// loadErrors are the mistakes for which Chainsaw would refuse to load the file.
	loadErrors []error
	// invalidErrors wait to become the Invalid of the operation or test that is being read.
	invalidErrors []error
	// mayNotRun turns run errors into warnings.
	mayNotRun bool
	// filesMayChange is set once a script could have written the files that
	// later operations name. They are then checked only when they are used.
	filesMayChange bool
}

// wellFormed checks keys and types against Chainsaw's own type, so that the
// rest of the loader can read any key without knowing where it is allowed.
func (l *loader) wellFormed(document input.Node, kind, version string, shape any) bool {
	before := len(l.loadErrors)
	if !document.IsMapping() {
		l.loadError(input.Errorf(document.Position(), `this is not a %s, which is a mapping with "apiVersion", "kind" and "spec"`, kind))
		return false
	}
	if written, found := document.Get("kind"); found {
		if text, _ := written.Text(); text != kind {
			l.loadError(written.Mismatch(`"kind"`, kind))
			return false
		}
	}
	l.loadError(document.Decode(shape))
	if len(l.loadErrors) > before || !l.require(document, "the "+kind, "apiVersion", "kind", "spec") {
		return false
	}
	if field[string](l, document, "apiVersion") != version {
		l.loadError(child(document, "apiVersion").Mismatch(`"apiVersion"`, version))
	}
	return len(l.loadErrors) == before
}

// readDocuments returns a file's documents, with each List replaced by its items.
func readDocuments(file string) ([]input.Node, error) {
	documents, err := input.ReadYAML(file)
	if err != nil {
		return nil, err
	}
	var flat []input.Node
	for _, document := range documents {
		if kind, _ := child(document, "kind").Text(); kind == "List" && child(document, "items").IsList() {
			flat = append(flat, child(document, "items").Items()...)
		} else {
			flat = append(flat, document)
		}
	}
	return flat, nil
}

func readOnlyDocument(file, kind string) (input.Node, error) {
	documents, err := readDocuments(file)
	switch {
	case err != nil:
		return input.Node{}, err
	case len(documents) == 0:
		return input.Node{}, input.Errorf(input.Position{File: file, Line: 1}, "the file is empty; it must hold a %s", kind)
	case len(documents) > 1:
		return input.Node{}, input.Errorf(documents[1].Position(),
			"the file must hold one %s and nothing more; move this to a file of its own", kind)
	}
	return documents[0], nil
}

// require reports whether node has a value for each of the keys.
func (l *loader) require(node input.Node, subject string, keys ...string) bool {
	complete := true
	for _, key := range keys {
		value := child(node, key)
		if text, isText := value.Text(); value.IsNull() || isText && text == "" {
			l.loadError(input.Errorf(node.Position(), "%s needs %q", subject, key))
			complete = false
		}
	}
	return complete
}

// requireToRun is like require, but an empty value fails only the operation, because
// Chainsaw loads such a file.
func (l *loader) requireToRun(node input.Node, subject string, keys ...string) {
	for _, key := range keys {
		if text, isText := child(node, key).Text(); isText && text == "" {
			l.invalid(input.Errorf(node.Position(), "%s needs %q", subject, key))
		} else {
			l.require(node, subject, key)
		}
	}
}

// choice returns the text under key, which must be absent or one of allowed.
func (l *loader) choice(node input.Node, key string, allowed ...string) string {
	text := field[string](l, node, key)
	if text != "" && !slices.Contains(allowed, text) {
		l.loadError(input.Errorf(child(node, key).Position(), "%q must be one of %s, not %q%s",
			key, strings.Join(allowed, ", "), text, input.Suggest(text, allowed)))
	}
	return text
}

// field returns the value under key, or zero when there is none.
func field[T any](l *loader, node input.Node, key string) T {
	var value T
	l.loadError(child(node, key).Decode(&value))
	return value
}

// child returns the node under key; an absent one reads as null.
func child(node input.Node, key string) input.Node {
	value, _ := node.Get(key)
	return value
}
