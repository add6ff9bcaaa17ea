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

// itemsOf returns the items of a list, or else the node itself. Chainsaw knows a
// list by its "items", whatever its kind.
func itemsOf(node input.Node, warn func(error)) []input.Node {
	items, found := node.Get("items")
	kind, _ := child(node, "kind").Text()
	switch {
	case found && strings.HasSuffix(kind, "List") && (items.IsList() || items.IsNull()):
	case !items.IsList():
		return []input.Node{node}
	case kind == "":
		warn(input.Errorf(node.Position(), `this has "items" but no "kind", and is read as a list; add "kind: List"`))
	case len(items.Items()) > 0 && !slices.ContainsFunc(items.Items(), lacksType):
		warn(input.Errorf(node.Position(), `this has "items", so it is read as a list and not as a %q; write "kind: List"`, kind))
	default:
		return []input.Node{node}
	}
	var flat []input.Node
	for _, item := range items.Items() {
		flat = append(flat, itemsOf(item, warn)...)
	}
	return flat
}

func lacksType(node input.Node) bool {
	apiVersion, _ := child(node, "apiVersion").Text()
	kind, _ := child(node, "kind").Text()
	return apiVersion == "" || kind == ""
}

func (s *Source) document(node input.Node) (Document, error) {
	if !node.IsMapping() || lacksType(node) && !s.verb.Checks() {
		return Document{}, whyNoObject(node)
	}
	document := Document{Node: node}
	value, err := node.Value()
	if err != nil {
		return Document{}, err
	}
	document.Object, _ = value.(map[string]any)
	if s.verb.Checks() {
		document.Demands, err = readDemands(node)
		stripDemands(document.Object)
	}
	return document, err
}

// whyNoObject says what a node lacks to be a Kubernetes object.
func whyNoObject(node input.Node) error {
	if _, err := input.Objects([]input.Node{node}); err != nil {
		return err
	}
	return input.Errorf(node.Position(), `this needs "apiVersion" and "kind"`)
}

func (l *loader) checkDocuments(source *Source, documents []Document, in Settings) {
	if source.verb == Error {
		// It passes without a look at the tree when there is no such object.
		defer l.optional()()
	}
	for _, document := range documents {
		switch {
		case source.verb.Checks():
			l.fault(match.ValidateAssertion(document.Node, in.languages()))
			l.checkSubject(source.verb, document)
		case *in.Template:
			l.fault(match.ValidateTemplate(document.Node, in.languages()))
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
			l.fault(whyNoObject(document.Node))
		}
		return
	}
}
