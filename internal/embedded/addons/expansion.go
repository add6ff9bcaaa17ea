package addons

import (
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/component-helpers/storage/ephemeral"
	"k8s.io/component-helpers/storage/volume"

	"github.com/seatrial/seatrial/internal/api/annotation"
)

// expand does for a claim that has grown what a CSI driver's resizer does. The kubelet then finishes, while
// a pod has the volume mounted. If the claim grows again meanwhile, that waits for the kubelet too.
func (a *addons) expand(ctx context.Context, claim *corev1.PersistentVolumeClaim) error {
	size, status := *claim.Spec.Resources.Requests.Storage(), claim.Status.AllocatedResourceStatuses[corev1.ResourceStorage]
	if claim.Status.Phase != corev1.ClaimBound || size.Cmp(*claim.Status.Capacity.Storage()) <= 0 {
		return nil
	}
	if status != "" && status != corev1.PersistentVolumeClaimControllerResizeInProgress {
		return nil
	}
	bound, err := a.client.CoreV1().PersistentVolumes().Get(ctx, claim.Spec.VolumeName, metav1.GetOptions{})
	if err != nil || bound.Annotations[volume.AnnDynamicallyProvisioned] != provisioner {
		return err
	}
	if status == "" {
		if claim, err = a.markResizing(ctx, claim, size); err != nil {
			return err
		}
	}
	bound.Spec.Capacity[corev1.ResourceStorage] = *claim.Status.AllocatedResources.Storage()
	if _, err := a.client.CoreV1().PersistentVolumes().Update(ctx, bound, metav1.UpdateOptions{}); err != nil {
		return err
	}
	if err := a.handToKubelet(ctx, claim); err != nil {
		return err
	}
	if !a.StockWaits {
		a.refreshPodsOf(ctx, claim)
	}
	return nil
}

func (a *addons) markResizing(
	ctx context.Context, claim *corev1.PersistentVolumeClaim, size resource.Quantity,
) (*corev1.PersistentVolumeClaim, error) {
	claim = withResizeStatus(claim, corev1.PersistentVolumeClaimControllerResizeInProgress,
		corev1.PersistentVolumeClaimCondition{Type: corev1.PersistentVolumeClaimResizing})
	claim.Status.AllocatedResources = corev1.ResourceList{corev1.ResourceStorage: size}
	claim, err := a.client.CoreV1().PersistentVolumeClaims(claim.Namespace).UpdateStatus(ctx, claim, metav1.UpdateOptions{})
	if err != nil {
		return nil, err
	}
	a.events.Eventf(claim, corev1.EventTypeNormal, "Resizing", "growing the volume %s to %s", claim.Spec.VolumeName, &size)
	return claim, nil
}

func (a *addons) handToKubelet(ctx context.Context, claim *corev1.PersistentVolumeClaim) error {
	const message = "the kubelet finishes the resize while a pod has the volume mounted"
	claim = withResizeStatus(claim, corev1.PersistentVolumeClaimNodeResizePending,
		corev1.PersistentVolumeClaimCondition{Type: corev1.PersistentVolumeClaimFileSystemResizePending, Message: message})
	if _, err := a.client.CoreV1().PersistentVolumeClaims(claim.Namespace).UpdateStatus(ctx, claim, metav1.UpdateOptions{}); err != nil {
		return err
	}
	a.events.Event(claim, corev1.EventTypeNormal, "FileSystemResizeRequired", message)
	return nil
}

// withResizeStatus returns a copy of the claim that has the status, and in which the condition is true.
func withResizeStatus(
	claim *corev1.PersistentVolumeClaim, status corev1.ClaimResourceStatus, condition corev1.PersistentVolumeClaimCondition,
) *corev1.PersistentVolumeClaim {
	claim = claim.DeepCopy()
	claim.Status.AllocatedResourceStatuses = map[corev1.ResourceName]corev1.ClaimResourceStatus{corev1.ResourceStorage: status}
	condition.Status, condition.LastTransitionTime = corev1.ConditionTrue, metav1.Now()
	isSame := func(other corev1.PersistentVolumeClaimCondition) bool { return other.Type == condition.Type }
	claim.Status.Conditions = append(slices.DeleteFunc(claim.Status.Conditions, isSame), condition)
	return claim
}

// refreshPodsOf changes the pods that use a claim, so that the kubelet looks at their volumes now and not in a minute.
func (a *addons) refreshPodsOf(ctx context.Context, claim *corev1.PersistentVolumeClaim) {
	pods, _ := a.informers.Core().V1().Pods().Lister().Pods(claim.Namespace).List(labels.Everything()) // A store in memory does not fail.
	now := time.Now().UTC().Format(time.RFC3339Nano)
	patch := fmt.Appendf(nil, `{"metadata":{"annotations":{%q:%q}}}`, annotation.VolumesRefreshed, now)
	for _, pod := range pods {
		isClaim := func(v corev1.Volume) bool {
			return v.PersistentVolumeClaim != nil && v.PersistentVolumeClaim.ClaimName == claim.Name ||
				v.Ephemeral != nil && ephemeral.VolumeClaimName(pod, &v) == claim.Name
		}
		if slices.ContainsFunc(pod.Spec.Volumes, isClaim) {
			// If this fails, the kubelet only takes longer.
			_, _ = a.client.CoreV1().Pods(pod.Namespace).Patch(ctx, pod.Name, types.MergePatchType, patch, metav1.PatchOptions{})
		}
	}
}
