package podstart

import (
	"context"
	"path/filepath"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/seatrial/seatrial/internal/kube"
)

// mountRetryPeriod is how often the kubelet checks whether a pod's volumes are mounted.
const mountRetryPeriod = 300 * time.Millisecond

// AwaitVolumes holds a new pod until the kubelet has written its volumes beneath kubeletRoot, which takes
// about half of mountRetryPeriod. The kubelet's first check then finds them, and it need not wait for a second.
func AwaitVolumes(kubeletRoot string, pod *corev1.Pod) {
	if len(pod.Status.ContainerStatuses) > 0 {
		return
	}
	var missing []string
	for _, volume := range pod.Spec.Volumes {
		switch {
		case volume.Projected != nil, volume.Secret != nil, volume.ConfigMap != nil, volume.DownwardAPI != nil:
			missing = append(missing, filepath.Join(kubeletRoot, "pods", string(pod.UID), "volumes", "*", volume.Name, "..data"))
		case volume.EmptyDir == nil && volume.HostPath == nil:
			return // No file shows when this one is mounted.
		}
	}
	ctx, cancel := context.WithTimeout(context.Background(), mountRetryPeriod)
	defer cancel()
	_ = kube.PollEvery(ctx, kube.ShortPause, func() (bool, error) {
		// One more pause after the last file appears lets the kubelet record the mount.
		done := len(missing) == 0
		missing = slices.DeleteFunc(missing, func(pattern string) bool {
			found, _ := filepath.Glob(pattern)
			return len(found) > 0
		})
		return done, nil
	})
}
