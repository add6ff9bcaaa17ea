package helm

import (
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"pgregory.net/rapid"
	"sigs.k8s.io/kustomize/kyaml/kio"

	"github.com/seatrial/seatrial/internal/kube"
)

// Helm reads and writes what its post-renderer returns with kio, before it sends any of it.
func TestTextSurvivesThePostRenderer(t *testing.T) {
	pieces := rapid.SampledFrom([]string{"\n", "\n", " ", "  ", "\t", "a", "on", "1", "---", "#", ": ", "- ", "|", "'", "é", "\r"})
	rapid.Check(t, func(t *rapid.T) {
		text := ""
		for _, piece := range rapid.SliceOfN(pieces, 0, 8).Draw(t, "pieces") {
			text += piece
		}
		object := &unstructured.Unstructured{Object: map[string]any{
			"apiVersion": "v1", "kind": "Thing", "args": []any{text, map[string]any{"value": text}}, "text": text,
		}}
		want := []*unstructured.Unstructured{object, object}
		nodes, err := kio.ParseAll(formatObjects(want))
		if err != nil {
			t.Fatal(err)
		}
		written, err := kio.StringAll(nodes)
		if err != nil {
			t.Fatal(err)
		}
		got, err := parseObjects(written)
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Fatalf("%v\n%s\n%s", err, diff, written)
		}
	})
}

func TestTemplatesAreReadAsLenientlyAsByHelm(t *testing.T) {
	objects, err := parseObjects(`
# only a comment
---
{apiVersion: v1, kind: Secret, metadata: {name: first, name: repeated}}
---
apiVersion: v1
kind: PodList
metadata: {annotations: {helm.sh/hook: pre-install, other: x}}
items: [{metadata: {name: listed}}, null]
`)
	check(t, err)
	var got []string
	for _, object := range objects {
		got = append(got, fmt.Sprint(kube.Describe(object), " ", object.GetAnnotations()))
	}
	if diff := cmp.Diff([]string{"Secret repeated map[]", "Pod listed map[helm.sh/hook:pre-install]"}, got); diff != "" {
		t.Error(diff)
	}
}
