package controller

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"
)

func TestRepairKeepsWhatBelongsToOthers(t *testing.T) {
	parse := func(text string) *unstructured.Unstructured {
		object := &unstructured.Unstructured{}
		if err := yaml.Unmarshal([]byte(text), &object.Object); err != nil {
			t.Fatal(err)
		}
		return object
	}
	live := parse(`
metadata: {labels: {ours: edited, theirs: a}, annotations: {theirs: b}}
added: true
imagePullSecrets: [{name: login}]
spec: {paused: true, template: {metadata: {annotations: {kubectl.kubernetes.io/restartedAt: noon, added: c}}}}
status: {replicas: 1}`)
	next := parse(`{metadata: {labels: {ours: right}}, spec: {replicas: 1}}`)
	want := parse(`
metadata: {labels: {ours: right, theirs: a}, annotations: {theirs: b}}
imagePullSecrets: [{name: login}]
spec: {replicas: 1, template: {metadata: {annotations: {kubectl.kubernetes.io/restartedAt: noon}}}}
status: {replicas: 1}`)

	if err := carryRestart(live, next); err != nil {
		t.Fatal(err)
	}
	overwrite(live, next)
	if diff := cmp.Diff(want, live); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}
