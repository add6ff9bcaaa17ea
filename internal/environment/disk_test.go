package environment

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/seatrial/seatrial/internal/api/control"
)

func TestWhoseWordOnAFullDiskIsShown(t *testing.T) {
	began := time.Unix(1000, 5e8)
	node := func(status corev1.ConditionStatus, changed int64, reason, message string) corev1.Node {
		return corev1.Node{Status: corev1.NodeStatus{Conditions: []corev1.NodeCondition{
			{Type: corev1.NodeReady, Status: corev1.ConditionTrue, Message: "ready"},
			{Type: control.DiskFull, Status: status, LastTransitionTime: metav1.Unix(changed, 0), Reason: reason, Message: message},
		}}}
	}
	innocent := node(corev1.ConditionTrue, 1001, control.FilledByOthers, "no pod")
	guilty := node(corev1.ConditionTrue, 1001, control.FilledByPods, "a")
	for want, nodes := range map[string][]corev1.Node{
		"":           {{}, node(corev1.ConditionFalse, 999, control.FilledByPods, "before this command")},
		"still full": {node(corev1.ConditionTrue, 1, control.FilledByPods, "still full")},
		"freed":      {innocent, node(corev1.ConditionFalse, 1000, control.FilledByPods, "freed")},
		"no pod":     {innocent, innocent},
		"a\na":       {guilty, innocent, guilty},
	} {
		if got := fullDiskWriters(nodes, began); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
