package remote

import (
	"runtime"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
)

func TestArchitectureOf(t *testing.T) {
	for _, c := range []struct{ nodes, configured, want string }{
		{want: runtime.GOARCH},
		{configured: "s390x", want: "s390x"},
		{nodes: "arm64 arm64", want: "arm64"},
		{nodes: "arm64 amd64 arm64", want: "the nodes are amd64 and arm64"},
	} {
		var nodes []corev1.Node
		for architecture := range strings.FieldsSeq(c.nodes) {
			nodes = append(nodes, corev1.Node{Status: corev1.NodeStatus{NodeInfo: corev1.NodeSystemInfo{Architecture: architecture}}})
		}
		got, err := architectureOf(nodes, c.configured)
		if err != nil {
			got, _, _ = strings.Cut(err.Error(), ";")
		}
		if got != c.want {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}

func TestAddressOf(t *testing.T) {
	internal := corev1.NodeAddress{Type: corev1.NodeInternalIP, Address: "192.0.2.1"}
	external := corev1.NodeAddress{Type: corev1.NodeExternalIP, Address: "198.51.100.1"}
	second := corev1.NodeAddress{Type: corev1.NodeExternalIP, Address: "198.51.100.2"}
	for want, addresses := range map[string][]corev1.NodeAddress{
		"worker":         nil,
		internal.Address: {internal},
		external.Address: {internal, external, second},
	} {
		node := corev1.Node{Status: corev1.NodeStatus{Addresses: addresses}}
		node.Name = "worker"
		if got := addressOf(node); got != want {
			t.Errorf("%v: got %s, want %s", addresses, got, want)
		}
	}
}
