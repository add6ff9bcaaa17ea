package apply

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
)

func object(t *testing.T, text string) *unstructured.Unstructured {
	t.Helper()
	parsed := &unstructured.Unstructured{}
	if err := utilyaml.Unmarshal([]byte(text), &parsed.Object); err != nil {
		t.Fatal(err)
	}
	return parsed
}

func TestMerge(t *testing.T) {
	const (
		portA  = `'k:{"port":1,"protocol":"TCP"}'`
		portB  = `'k:{"port":2,"protocol":"TCP"}'`
		ownsIt = `{.: {}, "f:port": {}}`
	)
	// ours and theirs are the managed fields beneath spec.
	for _, c := range []struct{ name, live, ours, theirs, wanted, want string }{
		{name: "what we no longer set goes", live: "{a: 1, b: 1}", ours: `"f:a": {}, "f:b": {}`, wanted: "{a: 2}", want: "{a: 2}"},
		{name: "a default stays", live: "{a: 1, b: 1}", ours: `"f:a": {}`, wanted: "{a: 2}", want: "{a: 2, b: 1}"},
		{name: "null removes a default", live: "{a: 1, b: 1}", ours: `"f:a": {}`, wanted: "{a: 2, b: null}", want: "{a: 2}"},
		{name: "null spares another's field", live: "{b: 1}", theirs: `"f:b": {}`, wanted: "{b: null}", want: "{b: 1}"},
		{name: "a shared field stays", live: "{b: 1}", ours: `"f:b": {}`, theirs: `"f:b": {}`, wanted: "{}", want: "{b: 1}"},
		{
			name: "another's key stays in a mapping that we drop", live: "{m: {a: 1, b: 1}}",
			ours: `"f:m": {"f:a": {}}`, theirs: `"f:m": {"f:b": {}}`, wanted: "{}", want: "{m: {b: 1}}",
		},
		{name: "an atomic mapping is replaced", live: "{m: {a: 1}}", ours: `"f:m": {}`, wanted: "{m: {b: 1}}", want: "{m: {b: 1}}"},
		{name: "an atomic list is replaced", live: "{l: [1, 2]}", ours: `"f:l": {}`, wanted: "{l: [3]}", want: "{l: [3]}"},
		{
			name: "another's value stays in a set", live: "{l: [a, b]}", ours: `"f:l": {'v:"a"': {}}`, theirs: `"f:l": {'v:"b"': {}}`,
			wanted: "{l: [c]}", want: "{l: [c, b]}",
		},
		{
			name: "an item is found by a key with a default", live: "{l: [{port: 1, protocol: TCP, nodePort: 9}]}",
			ours: `"f:l": {` + portA + `: ` + ownsIt + `}`, wanted: "{l: [{port: 1, name: a}, {port: 1, protocol: UDP}]}",
			want: "{l: [{port: 1, protocol: TCP, nodePort: 9, name: a}, {port: 1, protocol: UDP}]}",
		},
		{
			name: "repeats stay as written, before another's item", live: "{l: [{port: 2, protocol: TCP}, {port: 1, protocol: TCP}]}",
			ours: `"f:l": {` + portA + `: ` + ownsIt + `}`, theirs: `"f:l": {` + portB + `: ` + ownsIt + `}`,
			wanted: "{l: [{port: 1, name: a}, {port: 1, name: b}]}",
			want:   "{l: [{port: 1, name: a}, {port: 1, name: b}, {port: 2, protocol: TCP}]}",
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			live := object(t, "spec: "+c.live+"\nmetadata:\n  managedFields:\n"+
				`  - {manager: us, fieldsV1: {"f:spec": {`+c.ours+"}}}\n"+
				`  - {manager: them, fieldsV1: {"f:spec": {`+c.theirs+"}}}\n")
			merged := merge(live, object(t, "spec: "+c.wanted), Options{ApplyOptions: metav1.ApplyOptions{FieldManager: "us"}})
			if diff := cmp.Diff(object(t, "spec: "+c.want).Object["spec"], merged.Object["spec"]); diff != "" {
				t.Error(diff)
			}
		})
	}
}
