package plan

import (
	"fmt"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/seatrial/seatrial/internal/install/manifest/manifesttest"
	"github.com/seatrial/seatrial/internal/project/config"
)

func TestUnusedImagesAreNamed(t *testing.T) {
	plan := Plan{{Objects: manifesttest.Parse(t, `{apiVersion: v1, kind: Pod, spec: {containers: [
		{image: "example.com/operator:v1", env: [{name: AGENT, value: example.com/agent}]}]}}`)}}
	var images []config.Image
	for _, name := range []string{"operator", "operator:v2", "opertor", "agent"} {
		images = append(images, config.Image{Name: "example.com/" + name})
	}
	if got, want := plan.UnusedImages(images), []string{"example.com/operator:v2", "example.com/opertor"}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestAServicesPortLeadsToTheContainerThatDeclaresIt(t *testing.T) {
	plan := Plan{{Objects: manifesttest.Parse(t, `{apiVersion: v1, kind: Pod, metadata: {labels: {app: a}}, spec: {containers: [
		{image: manager, ports: [{name: hook, containerPort: 9443}]}, {image: proxy}]}}`,
		"{apiVersion: v1, kind: Pod, metadata: {namespace: other, labels: {app: a}}, spec: {containers: [{image: elsewhere}]}}")}}
	service := &corev1.Service{ObjectMeta: metav1.ObjectMeta{Namespace: "default"}}
	service.Spec.Selector = map[string]string{"app": "a"}
	for target, want := range map[string][]string{"hook": {"manager"}, "9443": {"manager"}, "8443": {"manager", "proxy"}} {
		if got := plan.ImagesBehind(service, intstr.Parse(target)); !slices.Equal(got, want) {
			t.Errorf("%s: got %v, want %v", target, got, want)
		}
	}
}

func TestThenAddsAComponentWithTheNamespacesThatItLacks(t *testing.T) {
	p := Plan{component(t, "app", "{apiVersion: v1, kind: Namespace, metadata: {name: declared}}")}
	if got := p.Then("last", nil); len(got) != 1 {
		t.Errorf("with no objects there are %d components", len(got))
	}
	var documents []string
	for i, namespace := range []string{"declared", "new", "new", "default"} {
		documents = append(documents, fmt.Sprintf("{apiVersion: v1, kind: Secret, metadata: {name: s%d, namespace: %s}}", i, namespace))
	}
	last := p.Then("last", manifesttest.Parse(t, documents...))[1]
	const want = "[Namespace new Secret declared/s0 Secret new/s1 Secret new/s2 Secret default/s3]"
	if got := fmt.Sprint(last.Objects); got != want || !last.waitsFor("app") {
		t.Errorf("it has %s, and waits for %v", got, last.After)
	}
}
