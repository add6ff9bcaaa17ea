package kube

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

const twoContexts = `
current-context: one
contexts: [{name: one, context: {cluster: one, user: one}}, {name: two, context: {cluster: two, user: two}}]
clusters: [{name: one, cluster: {server: "https://one.example"}}, {name: two, cluster: {server: "https://two.example"}}]
users: [{name: one, user: {token: first-token}}, {name: two, user: {token: second-token}}]
`

func writeKubeconfig(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "config")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestKubeconfigHasOnlyTheChosenContext(t *testing.T) {
	client, err := Open(writeKubeconfig(t, twoContexts), "two")
	if err != nil {
		t.Fatal(err)
	}
	kubeconfig, err := client.Kubeconfig("renamed")
	if err != nil || strings.Contains(string(kubeconfig), "first-token") {
		t.Fatalf("got %s, %v", kubeconfig, err)
	}
	reopened, err := New(kubeconfig)
	if err != nil {
		t.Fatal(err)
	}
	got := []string{reopened.ContextName(), reopened.REST.Host, reopened.REST.BearerToken}
	if want := []string{"renamed", "https://two.example", "second-token"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestOpenSaysWhatIsWrong(t *testing.T) {
	for _, c := range []struct{ path, want string }{
		{filepath.Join(t.TempDir(), "absent"), "the kubeconfig PATH does not exist"},
		{writeKubeconfig(t, "users: a-credential"), "PATH cannot be read as a kubeconfig; check it with `kubectl config view`"},
		{writeKubeconfig(t, twoContexts), `the kubeconfig PATH has no context "three"; it has: one, two`},
	} {
		_, err := Open(c.path, "three")
		if want := strings.Replace(c.want, "PATH", c.path, 1); err == nil || err.Error() != want {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestWarningsGoToTheirRequestsHandler(t *testing.T) {
	client, _ := newFakeClient(t, script{listRequest: {list()}})
	var warnings []string
	ctx := WithWarnings(t.Context(), func(text string) { warnings = append(warnings, text) })
	resource := client.Dynamic.Resource(configMaps).Namespace("ns")
	if _, err := resource.List(ctx, metav1.ListOptions{}); err != nil {
		t.Fatal(err)
	}
	if _, err := resource.List(t.Context(), metav1.ListOptions{}); err != nil {
		t.Fatal(err)
	}
	if !slices.Equal(warnings, []string{"from the fake"}) {
		t.Errorf("got %q", warnings)
	}
}

func TestCondition(t *testing.T) {
	object := &unstructured.Unstructured{Object: map[string]any{"status": map[string]any{"conditions": []any{
		"not a mapping",
		map[string]any{"type": "Synced", "status": "True"},
		map[string]any{"type": "Ready", "status": "False", "reason": "Why", "message": "because", "observedGeneration": int64(2)},
	}}}}
	for _, want := range []metav1.Condition{
		{Type: "Ready", Status: metav1.ConditionFalse, Reason: "Why", Message: "because", ObservedGeneration: 2},
		{Type: "Absent"},
	} {
		if got := Condition(object, want.Type); got != want {
			t.Errorf("got %+v, want %+v", got, want)
		}
	}
}

func TestHoldsLease(t *testing.T) {
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "ns", Name: "web-1"}}
	for _, c := range []struct {
		namespace, holder string
		want              bool
	}{
		{"ns", "web-1", true},
		{"ns", "web-1_4f2a", true},
		{"ns", "web-10", false},
		{"other", "web-1", false},
	} {
		lease := &coordinationv1.Lease{}
		lease.Namespace = c.namespace
		lease.Spec.HolderIdentity = &c.holder
		if got := HoldsLease(pod, lease); got != c.want {
			t.Errorf("%s in %s: got %t", c.holder, c.namespace, got)
		}
	}
}
