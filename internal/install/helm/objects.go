package helm

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	helmkube "helm.sh/helm/v4/pkg/kube"
	release "helm.sh/helm/v4/pkg/release/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/yaml"
)

// filenameAnnotation is how Helm tells which template an object came from, after its post-renderer has run.
const filenameAnnotation = "postrenderer.helm.sh/postrender-filename"

// parseObjects reads rendered templates, and flattens lists. Unlike input.Objects it is as lenient as Helm,
// since the user may not own the chart: a repeated key, a missing kind or a malformed item of a list is no error.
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

func formatObjects(objects []*unstructured.Unstructured) string {
	var text strings.Builder
	for _, object := range objects {
		encoded, _ := yaml.Marshal(object.Object) // It was read from YAML.
		fmt.Fprintf(&text, "---\n%s", encoded)
	}
	return text.String()
}

// IsHook reports whether an object of a chart is a hook.
func IsHook(object *unstructured.Unstructured) bool {
	return object.GetAnnotations()[release.HookAnnotation] != ""
}

// IsTest reports whether an object is a hook that only `helm test` runs.
func IsTest(object *unstructured.Unstructured) bool {
	return slices.Contains([]string{"test", "test-success"}, object.GetAnnotations()[release.HookAnnotation])
}

// IsKept reports whether a chart says that an object must outlast its release.
func IsKept(object *unstructured.Unstructured) bool {
	return object.GetAnnotations()[helmkube.ResourcePolicyAnno] == helmkube.KeepPolicy
}

// ReleaseNameOf returns the name of the release that Helm created a live object for, or "".
func ReleaseNameOf(live *unstructured.Unstructured) string {
	return live.GetAnnotations()["meta.helm.sh/release-name"]
}
