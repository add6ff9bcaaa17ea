package node

import (
	"context"
	"path/filepath"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/seatrial/seatrial/internal/kube"
)

const (
	// mountLimit is the period of the kubelet's own looks at a pod's volumes.
	mountLimit = 300 * time.Millisecond
	podsDir    = "/var/lib/kubelet/pods"
)

// awaitVolumes holds a new pod until its volumes are written, which takes about half
// of mountLimit. The kubelet's first look then finds them, where it would wait for its second.
func awaitVolumes(pod *corev1.Pod) {
	var written []string
	for _, volume := range pod.Spec.Volumes {
		switch {
		case volume.Projected != nil, volume.Secret != nil, volume.ConfigMap != nil, volume.DownwardAPI != nil:
			written = append(written, filepath.Join(podsDir, string(pod.UID), "volumes", "*", volume.Name, "..data"))
		case volume.EmptyDir == nil && volume.HostPath == nil:
			return // Its mounting leaves no such sign.
		}
	}
	ctx, cancel := context.WithTimeout(context.Background(), mountLimit)
	defer cancel()
	_ = kube.PollEvery(ctx, kube.ShortPause, func() (bool, error) {
		// One pause after the last sign lets the kubelet note the mount.
		done := len(written) == 0
		written = slices.DeleteFunc(written, func(pattern string) bool {
			found, _ := filepath.Glob(pattern)
			return len(found) > 0
		})
		return done, nil
	})
}
