package node

import (
	"context"
	"encoding/json"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/seatrial/seatrial/internal/api/control"
	"github.com/seatrial/seatrial/internal/embedded/cri"
)

// reportDisk sets a condition of the Node. Unlike an event, that outlasts a test's namespace, and is there when this returns.
func (n *node) reportDisk(ctx context.Context, report cri.DiskReport) error {
	condition := corev1.NodeCondition{
		Type: control.DiskFull, Status: corev1.ConditionFalse, Reason: control.FilledByOthers, Message: report.Message,
		LastHeartbeatTime: metav1.Now(), LastTransitionTime: metav1.Now(),
	}
	if report.Full {
		condition.Status = corev1.ConditionTrue
	}
	if report.ByPods {
		condition.Reason = control.FilledByPods
	}
	patch, err := json.Marshal(map[string]any{"status": map[string]any{"conditions": []corev1.NodeCondition{condition}}})
	if err != nil {
		return err
	}
	_, err = n.client.Typed.CoreV1().Nodes().PatchStatus(ctx, n.Name, patch)
	return err
}
