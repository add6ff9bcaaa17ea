package kind

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/seatrial/seatrial/internal/project/config"
)

func nodeThatIs(status, message string) *unstructured.Unstructured {
	condition := map[string]any{"type": "Ready", "status": status, "message": message}
	return &unstructured.Unstructured{Object: map[string]any{"status": map[string]any{"conditions": []any{condition}}}}
}

func TestAllReady(t *testing.T) {
	ready := nodeThatIs("True", "")
	noNetwork := nodeThatIs("False", "reason:NetworkPluginNotReady message:cni plugin not initialized")
	broken := nodeThatIs("False", "PLEG is not healthy")
	two, custom := config.Cluster{Nodes: 2}, config.Cluster{Nodes: 2, KindConfig: "kind.yaml"}
	for name, c := range map[string]struct {
		settings config.Cluster
		nodes    []*unstructured.Unstructured
		want     bool
	}{
		"both are ready":            {two, []*unstructured.Unstructured{ready, ready}, true},
		"one has not joined":        {two, []*unstructured.Unstructured{ready}, false},
		"kind's network is not up":  {two, []*unstructured.Unstructured{ready, noNetwork}, false},
		"the user brings a network": {custom, []*unstructured.Unstructured{noNetwork}, true},
		"the user's node is broken": {custom, []*unstructured.Unstructured{ready, broken}, false},
		"the user has no node yet":  {custom, nil, false},
	} {
		if got := (kindCluster{settings: c.settings}).allReady(c.nodes); got != c.want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}

func TestClusterOf(t *testing.T) {
	for providerID, want := range map[string]string{
		"kind://docker/dev/dev-control-plane": "docker dev",
		"kind://podman/ci/ci-worker":          "podman ci",
		"aws:///eu-west-1a/i-0123":            "",
		"":                                    "",
	} {
		family, name := clusterOf(corev1.Node{Spec: corev1.NodeSpec{ProviderID: providerID}})
		if got := strings.TrimSpace(family + " " + name); got != want {
			t.Errorf("%q: got %q, want %q", providerID, got, want)
		}
	}
}
