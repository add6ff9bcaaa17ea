package input

import (
	"errors"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// Object is a Kubernetes object and the place where it was written.
type Object struct {
	*unstructured.Unstructured
	Node Node
}

// ReadObjects returns the Kubernetes objects of a file, with lists flattened.
func ReadObjects(path string) ([]Object, error) {
	documents, err := ReadYAML(path)
	if err != nil {
		return nil, err
	}
	return Objects(documents)
}

// Objects is ReadObjects for documents that are already parsed.
func Objects(documents []Node) ([]Object, error) {
	var objects []Object
	var errs mistakes
	for _, document := range documents {
		found, err := document.objects()
		objects = append(objects, found...)
		if !errs.add(document, err) {
			break
		}
	}
	if err := errors.Join(errs...); err != nil {
		return nil, err
	}
	return objects, nil
}

func (n Node) objects() ([]Object, error) {
	if !n.IsMapping() {
		// The value is not shown: this may be a key or token in the wrong folder.
		return nil, Errorf(n.Position(), `this is not a Kubernetes object, which is a mapping with "apiVersion" and "kind"`)
	}
	if err := errors.Join(n.requireText("the object", "apiVersion"), n.requireText("the object", "kind")); err != nil {
		return nil, err
	}
	kindNode, _ := n.Get("kind")
	kind, _ := kindNode.Text()
	if items, found := n.Get("items"); kind == "List" || found && strings.HasSuffix(kind, "List") {
		if !found {
			return nil, n.missingKey("the List", "items")
		}
		if !items.IsList() && !items.IsNull() {
			return nil, items.Mismatch(`"items"`, "a list")
		}
		return n.listItems(items.Items(), strings.TrimSuffix(kind, "List"))
	}
	object := Object{Unstructured: &unstructured.Unstructured{}, Node: n}
	return []Object{object}, n.decodeUnstructured("the object", object.Unstructured)
}

// listItems returns the objects of a list. As the API server writes a PodList, its items have no kind of their own.
func (n Node) listItems(items []Node, kind string) ([]Object, error) {
	version, _ := n.Get("apiVersion")
	for i, item := range items {
		_, hasKind := item.Get("kind")
		_, hasVersion := item.Get("apiVersion")
		if kind == "" || hasKind || hasVersion || !item.IsMapping() {
			continue
		}
		text := func(value string) *yaml.Node { return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: value} }
		typed := *resolve(item.Node)
		typed.Content = append([]*yaml.Node{text("apiVersion"), version.Node, text("kind"), text(kind)}, typed.Content...)
		items[i] = item.child(&typed)
	}
	return Objects(items)
}

func (n Node) requireText(subject, key string) error {
	value, found := n.Get(key)
	if !found {
		return n.missingKey(subject, key)
	}
	var text string
	if err := value.DecodeAs(strconv.Quote(key), &text); err != nil {
		return err
	}
	if text == "" {
		return Errorf(value.Position(), "%q must not be empty", key)
	}
	return nil
}

// missingKey points at the misspelling of key, if there is one.
func (n Node) missingKey(subject, key string) error {
	for _, entry := range n.entries() {
		if _, near := Nearest(entry.name(), []string{key}); near {
			return entry.key.UnknownKey([]string{key})
		}
	}
	return Errorf(n.Position(), "%s has no %q", subject, key)
}
