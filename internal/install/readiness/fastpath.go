package readiness

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/seatrial/seatrial/internal/api/annotation"
	"github.com/seatrial/seatrial/internal/install/apply"
	"github.com/seatrial/seatrial/internal/install/lookup"
	"github.com/seatrial/seatrial/internal/install/manifest"
	"github.com/seatrial/seatrial/internal/kube"
)

// This file is the install's fast path: all that Waiter.FastPath turns on. Each part only
// brings forward what a stock cluster would do later by itself.

const (
	// shortGraceSeconds is how long a replaced pod has to stop.
	shortGraceSeconds = 2
	// volumeCheckInterval is the longest pause between two looks at what a workload mounts.
	volumeCheckInterval = 500 * time.Millisecond
	// refreshesPerChange is more than one, since the kubelet may not know of a change at the first refresh.
	refreshesPerChange = 2
)

// scaleDownOldLeader stops a Deployment's old pods as soon as a new one exists, if one of
// them holds a lease. A new pod that found the lease held would wait seconds to ask again.
func (w *Waiter) scaleDownOldLeader(ctx context.Context, owner manifest.Object) error {
	if !w.FastPath || !owner.Is(manifest.Deployment) {
		return nil
	}
	owner, query, err := w.liveWorkload(ctx, owner)
	if err != nil || query.Labels == "" {
		return err
	}
	leader, err := w.oldLeader(ctx, owner, query)
	if err != nil || leader == nil || isPaused(owner) {
		return err
	}
	// If the new build is broken, only the old pods can admit those of its fix.
	oldPodsAreNeeded, err := w.admitsOwnPods(ctx, owner)
	if err != nil || oldPodsAreNeeded {
		return err
	}
	if err := w.AwaitPodsCreated(ctx, owner); err != nil {
		return err
	}
	replicaSets := w.Scope.Client.Typed.AppsV1().ReplicaSets(query.Namespace)
	patch := []byte(`{"spec":{"replicas":0}}`)
	_, err = replicaSets.Patch(ctx, metav1.GetControllerOf(leader).Name, types.MergePatchType, patch, metav1.PatchOptions{})
	return lookup.IgnoreNotFound(err)
}

// oldLeader returns an outdated pod of a workload that holds a lease, or nil.
func (w *Waiter) oldLeader(ctx context.Context, owner manifest.Object, query kube.Query) (*corev1.Pod, error) {
	leases, err := w.Scope.Client.Typed.CoordinationV1().Leases(query.Namespace).List(ctx, metav1.ListOptions{})
	if err != nil || len(leases.Items) == 0 {
		return nil, err
	}
	old, err := w.listOutdated(ctx, owner, query)
	if err != nil {
		return nil, err
	}
	for _, pod := range old {
		for _, lease := range leases.Items {
			if kube.HoldsLease(&pod, &lease) {
				return &pod, nil
			}
		}
	}
	return nil, nil
}

// admitsOwnPods reports whether a workload's new pods may have to pass a webhook that its old ones serve.
func (w *Waiter) admitsOwnPods(ctx context.Context, owner manifest.Object) (bool, error) {
	mayBeOwn := func(hook manifest.Webhook) bool {
		service := hook.Client.Service
		return service != nil && service.Namespace == owner.GetNamespace() && hook.MayBlock([]manifest.Object{owner})
	}
	for _, resource := range []string{"mutatingwebhookconfigurations", "validatingwebhookconfigurations"} {
		list, err := w.Scope.Client.Dynamic.Resource(admissionv1.SchemeGroupVersion.WithResource(resource)).List(ctx, metav1.ListOptions{})
		if err != nil {
			return false, err
		}
		for _, configuration := range list.Items {
			if slices.ContainsFunc(manifest.Of(&configuration).Webhooks(), mayBeOwn) {
				return true, nil
			}
		}
	}
	return false, nil
}

// shortenGracePeriod takes a pod that is being deleted. If it has stopped, it is removed without waiting for the kubelet's clean-up.
func (w *Waiter) shortenGracePeriod(ctx context.Context, pod *corev1.Pod) {
	seconds := int64(shortGraceSeconds)
	if kube.HasStopped(pod) {
		seconds = 0
	}
	if !w.FastPath || *pod.DeletionGracePeriodSeconds <= seconds {
		return
	}
	options := metav1.NewPreconditionDeleteOptions(string(pod.UID))
	options.GracePeriodSeconds = &seconds
	_ = w.Scope.Client.Typed.CoreV1().Pods(pod.Namespace).Delete(ctx, pod.Name, *options) // It goes in any case.
}

// RefreshVolumes passes changes of what the workloads mount on to their pods, until stop is called.
// Many operators write their certificate to a Secret and wait to see it in their own
// volume. The kubelet takes up to 90 s for that, unless the pod changes.
func (w *Waiter) RefreshVolumes(ctx context.Context, workloads []manifest.Object) (stop func()) {
	if !w.FastPath {
		return func() {}
	}
	ctx, cancel := context.WithCancel(ctx)
	var running sync.WaitGroup
	// The waits that run meanwhile write to the originals.
	for _, owner := range manifest.Copy(workloads) {
		if mounts := owner.Mounts(w.Scope.Namespace); len(mounts) > 0 {
			running.Go(func() { w.followMounts(ctx, owner, mounts) })
		}
	}
	return func() {
		cancel()
		running.Wait()
	}
}

// followMounts ignores errors, since the kubelet refreshes the volumes in the end anyway.
func (w *Waiter) followMounts(ctx context.Context, owner manifest.Object, mounts []manifest.Mount) {
	versions := mountVersions{}
	refreshesDue := 0
	_ = kube.PollEvery(ctx, volumeCheckInterval, func() (bool, error) {
		for _, mount := range mounts {
			live, err := lookup.Find(ctx, w.Scope.Client, mount.Ref)
			if err != nil {
				continue
			}
			version := ""
			if live != nil {
				version = live.GetResourceVersion()
			}
			if versions.update(mount, version) {
				refreshesDue = refreshesPerChange
			}
		}
		if refreshesDue > 0 {
			refreshesDue--
			w.annotatePods(ctx, owner)
		}
		return false, nil
	})
}

// mountVersions has the resource version at which each mounted object was last seen, or "" if it was missing.
type mountVersions map[manifest.Ref]string

// update notes a version, and reports whether a running pod may now have a stale volume.
func (m mountVersions) update(mount manifest.Mount, version string) bool {
	before, known := m[mount.Ref]
	m[mount.Ref] = version
	// No container starts before a volume that it requires exists.
	return known && before != version && (before != "" || mount.Optional)
}

func (w *Waiter) annotatePods(ctx context.Context, owner manifest.Object) {
	pods, _ := w.Scope.CurrentPods(ctx, owner)
	now := time.Now().UTC().Format(time.RFC3339Nano)
	patch := fmt.Appendf(nil, `{"metadata":{"annotations":{%q:%q}}}`, annotation.VolumesRefreshed, now)
	options := metav1.PatchOptions{FieldManager: apply.Manager}
	for _, pod := range pods {
		_, _ = w.Scope.Client.Typed.CoreV1().Pods(pod.Namespace).Patch(ctx, pod.Name, types.MergePatchType, patch, options)
	}
}
