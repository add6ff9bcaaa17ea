package helm

import (
	"bufio"
	"errors"
	"io"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
)

// filenameAnnotation is how Helm tells which template an object came from, after its post-renderer has run.
const filenameAnnotation = "postrenderer.helm.sh/postrender-filename"

// parseObjects is as lenient as Helm, since the user may not own the chart. It flattens lists.
func parseObjects(text string) ([]*unstructured.Unstructured, error) {
	documents, err := parseDocuments(text)
	if err != nil {
		return nil, err
	}
	var objects []*unstructured.Unstructured
	for _, document := range documents {
		if len(document) > 0 {
			objects = append(objects, flatten(&unstructured.Unstructured{Object: document})...)
		}
	}
	return objects, nil
}

func parseDocuments(text string) ([]map[string]any, error) {
	var documents []map[string]any
	reader := utilyaml.NewYAMLReader(bufio.NewReader(strings.NewReader(text)))
	for {
		data, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return documents, nil
		}
		if err != nil {
			return nil, err
		}
		var document map[string]any
		if err := utilyaml.Unmarshal(data, &document); err != nil {
			return nil, err
		}
		documents = append(documents, document)
	}
}

// flatten returns the items of a list, which take from it their kind if they lack one, and Helm's annotations.
func flatten(object *unstructured.Unstructured) []*unstructured.Unstructured {
	items, hasItems := object.Object["items"]
	kind, isList := strings.CutSuffix(object.GetKind(), "List")
	if !isList || !hasItems {
		return []*unstructured.Unstructured{object}
	}
	var objects []*unstructured.Unstructured
	list, _ := items.([]any)
	for _, item := range list {
		fields, isObject := item.(map[string]any)
		if !isObject {
			continue
		}
		inner := &unstructured.Unstructured{Object: fields}
		if inner.GetKind() == "" && inner.GetAPIVersion() == "" {
			inner.SetKind(kind)
			inner.SetAPIVersion(object.GetAPIVersion())
		}
		for key, value := range object.GetAnnotations() {
			if strings.HasPrefix(key, "helm.sh/") {
				SetAnnotation(inner, key, value)
			}
		}
		objects = append(objects, flatten(inner)...)
	}
	return objects
}

// SetAnnotation adds one annotation to an object.
func SetAnnotation(object *unstructured.Unstructured, key, value string) {
	annotations := object.GetAnnotations()
	if annotations == nil {
		annotations = map[string]string{}
	}
	annotations[key] = value
	object.SetAnnotations(annotations)
}
