package addons

import (
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/component-helpers/storage/volume"
)

func storageOf(size string) corev1.ResourceList {
	return corev1.ResourceList{corev1.ResourceStorage: resource.MustParse(size)}
}

func resizingTo(size string, status corev1.ClaimResourceStatus) func(*claim, *corev1.PersistentVolume) {
	return func(c *claim, _ *corev1.PersistentVolume) {
		c.Status.AllocatedResources = storageOf(size)
		c.Status.AllocatedResourceStatuses = map[corev1.ResourceName]corev1.ClaimResourceStatus{corev1.ResourceStorage: status}
	}
}

func TestWhatBecomesOfAClaimThatGrows(t *testing.T) {
	type change = func(*claim, *corev1.PersistentVolume)
	for name, c := range map[string]struct {
		change change
		// want has the volume's size, and the claim's allocated size, status and conditions.
		want string
	}{
		"grown":     {func(*claim, *corev1.PersistentVolume) {}, "3Gi 3Gi NodeResizePending [Resizing FileSystemResizePending]"},
		"cut short": {resizingTo("2Gi", "ControllerResizeInProgress"), "2Gi 2Gi NodeResizePending [FileSystemResizePending]"},
		"on a node": {resizingTo("2Gi", "NodeResizeInProgress"), "1Gi 2Gi NodeResizeInProgress []"},
		"not grown": {func(c *claim, _ *corev1.PersistentVolume) { c.Spec.Resources.Requests = storageOf("1Gi") }, "1Gi 0  []"},
		"not bound": {func(c *claim, _ *corev1.PersistentVolume) { c.Status.Phase = corev1.ClaimPending }, "1Gi 0  []"},
		"not ours":  {func(_ *claim, v *corev1.PersistentVolume) { v.Annotations = nil }, "1Gi 0  []"},
	} {
		t.Run(name, func(t *testing.T) {
			grown := claimOnNode2()
			grown.Spec.VolumeName, grown.Spec.Resources.Requests = "pv", storageOf("3Gi")
			grown.Status = corev1.PersistentVolumeClaimStatus{Phase: corev1.ClaimBound, Capacity: storageOf("1Gi")}
			bound := &corev1.PersistentVolume{
				ObjectMeta: metav1.ObjectMeta{Name: "pv", Annotations: map[string]string{volume.AnnDynamicallyProvisioned: provisioner}},
				Spec:       corev1.PersistentVolumeSpec{Capacity: storageOf("1Gi")},
			}
			c.change(grown, bound)
			a := withFakeCluster(grown, bound)
			must(t, a.expand(t.Context(), grown))
			bound, err := a.client.CoreV1().PersistentVolumes().Get(t.Context(), "pv", metav1.GetOptions{})
			must(t, err)
			grown, err = a.client.CoreV1().PersistentVolumeClaims("shop").Get(t.Context(), "data", metav1.GetOptions{})
			must(t, err)
			var conditions []corev1.PersistentVolumeClaimConditionType
			for _, condition := range grown.Status.Conditions {
				conditions = append(conditions, condition.Type)
			}
			got := fmt.Sprintf("%s %s %s %s", bound.Spec.Capacity.Storage(), grown.Status.AllocatedResources.Storage(),
				grown.Status.AllocatedResourceStatuses[corev1.ResourceStorage], conditions)
			if got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}
