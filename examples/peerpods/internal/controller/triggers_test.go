package controller

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/event"

	"github.com/seatrial/seatrial/examples/peerpods/internal/podvm"
)

func TestNodeChanged(t *testing.T) {
	slots := corev1.ResourceList{podvm.DefaultSlotResource: resource.MustParse("1")}
	before := &corev1.Node{Status: corev1.NodeStatus{Capacity: slots, Allocatable: slots}}
	tests := map[string]struct {
		change func(*corev1.Node)
		want   bool
	}{
		"heartbeat": {func(n *corev1.Node) {
			n.Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady, LastHeartbeatTime: metav1.Now()}}
		}, false},
		"other capacity":   {func(n *corev1.Node) { n.Status.Capacity[corev1.ResourceCPU] = resource.MustParse("2") }, false},
		"label":            {func(n *corev1.Node) { n.Labels = map[string]string{"a": ""} }, true},
		"capacity zeroed":  {func(n *corev1.Node) { n.Status.Capacity[podvm.DefaultSlotResource] = resource.Quantity{} }, true},
		"allocatable gone": {func(n *corev1.Node) { n.Status.Allocatable = nil }, true},
	}
	for name, test := range tests {
		after := before.DeepCopy()
		test.change(after)
		if got := nodeChanged(event.UpdateEvent{ObjectOld: before, ObjectNew: after}); got != test.want {
			t.Errorf("%s: got %t, want %t", name, got, test.want)
		}
	}
}

func TestOnlySecretsInUseCauseAPass(t *testing.T) {
	c := newCluster(t, configWithLimit("1"))
	for _, test := range []struct {
		namespace, name string
		want            bool
	}{
		{"team", "peer-pods-secret", true},
		{"team", "peerpodconfig-webhook-cert", true},
		{"team", "unrelated", false},
		{"elsewhere", "peer-pods-secret", false},
	} {
		if got := len(c.requestsIfUsed(t.Context(), secretNamed(test.namespace, test.name))) > 0; got != test.want {
			t.Errorf("%s/%s: got %t, want %t", test.namespace, test.name, got, test.want)
		}
	}
}
