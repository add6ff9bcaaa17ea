package install

import (
	"context"
	"fmt"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"github.com/seatrial/seatrial/internal/kube"
)

const (
	// refreshAnnotation changes on a pod to make the kubelet write its volumes again.
	refreshAnnotation = "seatrial/volumes-refreshed"
	refreshPause      = 500 * time.Millisecond
)

// mount is a Secret or ConfigMap that a pod has in a volume.
type mount struct {
	objectRef
	optional bool
}

func (r *rollout) mountsOf(owner Object) []mount {
	var mounts []mount
	add := func(kind, name string, optional *bool) {
		mounts = append(mounts, mount{newRef("v1", kind, r.component.refTo(owner).Namespace, name), ptr.Deref(optional, false)})
	}
	for _, volume := range podSpec(owner).Volumes {
		if source := volume.Secret; source != nil {
			add("Secret", source.SecretName, source.Optional)
		}
		if source := volume.ConfigMap; source != nil {
			add("ConfigMap", source.Name, source.Optional)
		}
		for _, projection := range ptr.Deref(volume.Projected, corev1.ProjectedVolumeSource{}).Sources {
			if source := projection.Secret; source != nil {
				add("Secret", source.Name, source.Optional)
			}
			if source := projection.ConfigMap; source != nil {
				add("ConfigMap", source.Name, source.Optional)
			}
		}
	}
	return mounts
}

// refreshVolumes passes changes of what the workloads mount on to their pods, until stop is called.
// Many operators write their certificate to a Secret and wait to see it in their own
// volume. The kubelet takes up to 90 s for that, unless the pod changes.
func (r *rollout) refreshVolumes(ctx context.Context, workloads []Object) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var running sync.WaitGroup
	for _, owner := range workloads {
		if mounts := r.mountsOf(owner); r.FastPath && len(mounts) > 0 {
			owner.Unstructured = owner.DeepCopy()
			running.Go(func() { r.followMounts(ctx, owner, mounts) })
		}
	}
	return func() {
		cancel()
		running.Wait()
	}
}

// followMounts ignores errors, since the kubelet refreshes the volumes in the end anyway.
func (r *rollout) followMounts(ctx context.Context, owner Object, mounts []mount) {
	versions := map[objectRef]string{}
	due := 0
	_ = kube.PollEvery(ctx, refreshPause, func() (bool, error) {
		for _, source := range mounts {
			live, err := r.find(ctx, source.objectRef)
			if err != nil {
				continue
			}
			version := ""
			if live != nil {
				version = live.GetResourceVersion()
			}
			// No container starts before a volume that it requires exists.
			if before, known := versions[source.objectRef]; known && before != version && (before != "" || source.optional) {
				due = 2 // At the first refresh, the kubelet may not know of the change yet.
			}
			versions[source.objectRef] = version
		}
		if due > 0 {
			due--
			r.touchPods(ctx, owner)
		}
		return false, nil
	})
}

func (r *rollout) touchPods(ctx context.Context, owner Object) {
	pods, _ := r.currentPods(ctx, owner)
	patch := fmt.Appendf(nil, `{"metadata":{"annotations":{%q:%q}}}`, refreshAnnotation, time.Now().UTC().Format(time.RFC3339Nano))
	for _, pod := range pods {
		options := metav1.PatchOptions{FieldManager: fieldManager}
		_, _ = r.Client.Typed.CoreV1().Pods(pod.Namespace).Patch(ctx, pod.Name, types.MergePatchType, patch, options)
	}
}
