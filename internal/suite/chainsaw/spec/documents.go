package spec

import (
	"errors"
	"slices"
	"strings"

	"github.com/seatrial/seatrial/internal/project/input"
	"github.com/seatrial/seatrial/internal/suite/chainsaw/match"
)

// documents returns what an operation acts on, with each list replaced by its items.
func (s *Source) documents(warn func(error), nodes ...input.Node) ([]Document, error) {
	var documents []Document
	var errs []error
	for _, node := range nodes {
		for _, item := range itemsOf(node, warn) {
			document, err := s.document(item)
			documents = append(documents, document)
			errs = append(errs, err)
		}
	}
	if err := errors.Join(errs...); err != nil {
		return nil, err
	}
	return documents, nil
}

// itemsOf returns the items of a list, at any depth, or else the node itself.
func itemsOf(node input.Node, warn func(error)) []input.Node {
	if !isList(node, warn) {
		return []input.Node{node}
	}
	var flat []input.Node
	for _, item := range child(node, "items").Items() {
		flat = append(flat, itemsOf(item, warn)...)
	}
	return flat
}

// isList follows Chainsaw, which recognises a list by its "items" whatever its kind.
func isList(node input.Node, warn func(error)) bool {
	items, found := node.Get("items")
	kind, _ := child(node, "kind").Text()
	switch {
	case found && strings.HasSuffix(kind, "List") && (items.IsList() || items.IsNull()):
		return true
	case !items.IsList():
		return false
	case kind == "":
		warn(input.Errorf(node.Position(), `this has "items" but no "kind", and is read as a list; add "kind: List"`))
		return true
	case len(items.Items()) > 0 && !slices.ContainsFunc(items.Items(), lacksType):
		warn(input.Errorf(node.Position(), `this has "items", so it is read as a list and not as a %q; write "kind: List"`, kind))
		return true
	}
	return false
}

func lacksType(node input.Node) bool {
	apiVersion, _ := child(node, "apiVersion").Text()
	kind, _ := child(node, "kind").Text()
	return apiVersion == "" || kind == ""
}

func (s *Source) document(node input.Node) (Document, error) {
	if !node.IsMapping() || lacksType(node) && !s.verb.Checks() {
		return Document{}, notAnObjectError(node)
	}
	document := Document{Node: node}
	value, err := node.Value()
	if err != nil {
		return Document{}, err
	}
	document.Object, _ = value.(map[string]any)
	if !s.verb.Checks() {
		return document, nil
	}
	document.Annotations, err = readAnnotations(node)
	if err != nil {
		return Document{}, err
	}
	stripAnnotations(document.Object)
	return document, nil
}

// notAnObjectError says what a node lacks to be a Kubernetes object.
func notAnObjectError(node input.Node) error {
	if _, err := input.Objects([]input.Node{node}); err != nil {
		return err
	}
	return input.Errorf(node.Position(), `this needs "apiVersion" and "kind"`)
}

func (l *loader) checkDocuments(source *Source, documents []Document, in Settings) {
	if source.verb == Error {
		// An "error" passes without evaluating its tree when the object does not exist.
		defer l.optional()()
	}
	for _, document := range documents {
		switch {
		case source.verb.Checks():
			l.runError(match.ValidateAssertion(document.Node, in.languages()))
			l.checkSubject(source.verb, document)
		case *in.Template:
			l.runError(match.ValidateTemplate(document.Node, in.languages()))
		}
	}
}

// checkSubject finds a check that names fields but no object. It is matched
// against nothing, so as an `assert` it cannot pass, and as an `error` it cannot fail.
func (l *loader) checkSubject(verb Verb, document Document) {
	if !lacksType(document.Node) {
		return
	}
	for key := range document.Object {
		if match.IsComputedKey(key) {
			continue
		}
		if verb == Error {
			l.warn(input.Errorf(document.Node.Position(), `this "error" can never fail, since it needs both "apiVersion" and "kind"`))
		} else {
			l.runError(notAnObjectError(document.Node))
		}
		return
	}
}
