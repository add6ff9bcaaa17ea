package install

import (
	"context"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/seatrial/seatrial/internal/kube"
	"github.com/seatrial/seatrial/internal/kube/diagnose"
)

// shortGrace is the seconds that a replaced pod has to stop, where waits are shortened.
const shortGrace = 2

// outdated returns the pods that have an earlier revision of ours than their workload.
func outdated(owner Object, pods []corev1.Pod) []corev1.Pod {
	return slices.DeleteFunc(pods, func(pod corev1.Pod) bool {
		revision, controller := pod.Annotations[revisionAnnotation], metav1.GetControllerOf(&pod)
		// Another workload's pods may have the same labels.
		replicaSet := owner.GetName() + "-" + pod.Labels[appsv1.DefaultDeploymentUniqueLabelKey]
		isOwn := controller != nil && (controller.Name == owner.GetName() || controller.Name == replicaSet)
		return !isOwn || revision == "" || revision == revisionOf(owner)
	})
}

// asStored returns a workload with the patches of other components, and a query for
// its pods, which is empty if it has no revision of ours.
func (r *rollout) asStored(ctx context.Context, owner Object) (_ Object, pods kube.Query, err error) {
	live, err := r.find(ctx, r.component.refTo(owner))
	if live != nil && revisionOf(Object{Unstructured: live.Unstructured}) != "" {
		owner.Unstructured = live.Unstructured
		pods, _ = diagnose.PodsOf(live.Unstructured)
	}
	return owner, pods, err
}

// deposeLeader stops a Deployment's old pods as soon as a new one exists, if one of
// them holds a lease. A new pod that found it held would wait seconds to ask again.
func (r *rollout) deposeLeader(ctx context.Context, owner Object) error {
	if !r.FastPath || !owner.is(kindDeployment) {
		return nil
	}
	owner, query, err := r.asStored(ctx, owner)
	if query.Labels == "" {
		return err
	}
	leases, err := r.Client.Typed.CoordinationV1().Leases(query.Namespace).List(ctx, metav1.ListOptions{})
	if err != nil || len(leases.Items) == 0 {
		return err
	}
	pods, err := r.Client.Typed.CoreV1().Pods(query.Namespace).List(ctx, metav1.ListOptions{LabelSelector: query.Labels})
	if err != nil {
		return err
	}
	old := outdated(owner, pods.Items)
	leader := slices.IndexFunc(old, func(pod corev1.Pod) bool {
		return slices.ContainsFunc(leases.Items, func(lease coordinationv1.Lease) bool { return kube.HoldsLease(&pod, &lease) })
	})
	if leader < 0 || owner.isPaused() {
		return nil
	}
	// If the new build is broken, only the old pods can admit those of its fix.
	if needed, err := r.admitsItself(ctx, owner); needed || err != nil {
		return err
	}
	if err := r.awaitPodsCreated(ctx, owner); err != nil {
		return err
	}
	set, patch := metav1.GetControllerOf(&old[leader]).Name, []byte(`{"spec":{"replicas":0}}`)
	_, err = r.Client.Typed.AppsV1().ReplicaSets(query.Namespace).Patch(ctx, set, types.MergePatchType, patch, metav1.PatchOptions{})
	return ignoreNotFound(err)
}

// awaitOldPodsGone keeps tests from meeting the build before. A workload is ready
// while the pods that it has replaced are still stopping.
func (r *rollout) awaitOldPodsGone(ctx context.Context, owner Object) error {
	if !owner.is(kindDeployment, kindDaemonSet) {
		return nil
	}
	owner, query, err := r.asStored(ctx, owner)
	if query.Labels == "" {
		return err
	}
	state := ""
	err = kube.UntilTyped(ctx, r.Client, query, func(pods []corev1.Pod) (bool, error) {
		leaving := slices.DeleteFunc(outdated(owner, pods), func(pod corev1.Pod) bool { return pod.DeletionTimestamp == nil })
		for _, pod := range leaving {
			state = "its old pod " + pod.Name + " has not stopped"
			r.waitingFor("%s: %s", owner, state)
			r.hurry(ctx, &pod)
		}
		return !slices.ContainsFunc(leaving, func(pod corev1.Pod) bool { return !kube.HasStopped(&pod) || len(pod.Finalizers) == 0 }), nil
	})
	if err != nil && !apierrors.IsForbidden(err) {
		return &notReady{object: owner, state: state, cause: err}
	}
	return nil
}

// hurry shortens the grace of a pod that is leaving, and removes one that has stopped
// without waiting for the kubelet to tidy up.
func (r *rollout) hurry(ctx context.Context, pod *corev1.Pod) {
	options := metav1.NewPreconditionDeleteOptions(string(pod.UID))
	if options.GracePeriodSeconds = new(int64(shortGrace)); kube.HasStopped(pod) {
		*options.GracePeriodSeconds = 0
	}
	if r.FastPath && *pod.DeletionGracePeriodSeconds > *options.GracePeriodSeconds {
		_ = r.Client.Typed.CoreV1().Pods(pod.Namespace).Delete(ctx, pod.Name, *options) // it goes in any case
	}
}
