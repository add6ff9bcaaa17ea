package stubs

import (
	"context"
	"errors"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"sigs.k8s.io/yaml"

	"github.com/seatrial/seatrial/internal/embedded/cri"
	"github.com/seatrial/seatrial/internal/embedded/imagefeed"
)

func parse(t *testing.T, text string) *corev1.Pod {
	t.Helper()
	var pod corev1.Pod
	if err := yaml.UnmarshalStrict([]byte(text), &pod); err != nil {
		t.Fatal(err)
	}
	return &pod
}

// edit takes the image "stub" for one.
func edit(t *testing.T, text string) *corev1.Pod {
	t.Helper()
	editor := Editor{IsStub: func(_ context.Context, image string) (bool, error) { return image == "stub", nil }}
	pod := parse(t, text)
	edited := editor.Edit(t.Context(), []*corev1.Pod{pod})[0]
	if !equality.Semantic.DeepEqual(pod, parse(t, text)) {
		t.Error("the cluster's pod was changed")
	}
	return edited
}

func TestOnlyAStubLosesItsProbesHooksAndCommand(t *testing.T) {
	const parts = "command: [serve], startupProbe: {}, readinessProbe: {}, livenessProbe: {}, lifecycle: {}"
	got := edit(t, "spec: {containers: [{image: stub, "+parts+"}, {image: real, "+parts+"}]}")
	want := parse(t, "spec: {containers: [{image: stub}, {image: real, "+parts+"}]}")
	if !equality.Semantic.DeepEqual(got, want) {
		t.Errorf("got %v", got.Spec.Containers)
	}
}

func TestWhichStubsExit(t *testing.T) {
	const (
		job  = "metadata: {ownerReferences: [{apiVersion: batch/v1, kind: Job, controller: true}]}\n"
		hook = "metadata: {annotations: {helm.sh/hook: pre-install}}\n"
		once = "spec: {restartPolicy: Never, containers: [{image: stub}]}"
	)
	for text, want := range map[string]bool{
		job + once:  true,
		hook + once: true,
		once:        false,
		hook + "spec: {restartPolicy: Always, containers: [{image: stub}]}": false,
		"spec: {initContainers: [{image: stub}]}":                           true,
		"spec: {initContainers: [{image: stub, restartPolicy: Always}]}":    false,
	} {
		spec := edit(t, text).Spec
		command := slices.Concat(spec.InitContainers, spec.Containers)[0].Command
		if exits := slices.Equal(command, []string{cri.StubExit}); exits != want {
			t.Errorf("%s\nhas the command %q", text, command)
		}
	}
}

func TestAPodOfStubsAloneGetsAnOrdinaryUser(t *testing.T) {
	const start = "spec: {securityContext: {runAsUser: 1000650000, fsGroup: 7}, containers: [{image: stub, securityContext: {runAsUser: 0}}"
	spec := edit(t, start+"]}").Spec
	if security := spec.SecurityContext; *security.RunAsUser != imagefeed.StubUser || security.FSGroup != nil {
		t.Errorf("the pod has %v", security)
	}
	if user := *spec.Containers[0].SecurityContext.RunAsUser; user != 0 {
		t.Errorf("root became %d", user)
	}
	if security := edit(t, start+", {image: real}]}").Spec.SecurityContext; *security.RunAsUser != 1000650000 || security.FSGroup == nil {
		t.Errorf("a pod with a real container has %v", security)
	}
}

func TestEachImageIsAskedAboutUntilThereIsAnAnswer(t *testing.T) {
	var asked []string
	editor := Editor{IsStub: func(_ context.Context, image string) (bool, error) {
		asked = append(asked, image)
		if len(asked) == 1 {
			return false, errors.New("the supervisor is busy")
		}
		return true, nil
	}}
	pod := parse(t, `spec: {initContainers: [{image: init}], containers: [{image: main}],
  ephemeralContainers: [{image: debug}], volumes: [{image: {reference: data}}]}`)
	for range 3 {
		editor.Edit(t.Context(), []*corev1.Pod{pod})
	}
	if want := []string{"init", "main", "debug", "data", "init"}; !slices.Equal(asked, want) {
		t.Errorf("it asked about %v, want %v", asked, want)
	}
}
