package readiness

import (
	"cmp"
	"context"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/seatrial/seatrial/internal/api/annotation"
	"github.com/seatrial/seatrial/internal/install/lookup"
	"github.com/seatrial/seatrial/internal/install/manifest"
	"github.com/seatrial/seatrial/internal/install/progress"
	"github.com/seatrial/seatrial/internal/kube"
	"github.com/seatrial/seatrial/internal/kube/diagnose"
)

// liveWorkload returns a workload as the cluster has it, with the patches of other components, and a query for its pods.
// If the cluster has none with a revision of ours, it returns the workload as it was given and an empty query.
func (w *Waiter) liveWorkload(ctx context.Context, owner manifest.Object) (manifest.Object, kube.Query, error) {
	live, err := w.Scope.Find(ctx, owner)
	if err != nil {
		return owner, kube.Query{}, err
	}
	if live == nil || manifest.Of(live.Unstructured).Revision() == "" {
		return owner, kube.Query{}, nil
	}
	owner.Unstructured = live.Unstructured
	pods, _ := diagnose.PodsOf(live.Unstructured)
	return owner, pods, nil
}

// outdated returns the pods of a workload that have an earlier revision of ours.
func outdated(owner manifest.Object, pods []corev1.Pod) []corev1.Pod {
	var old []corev1.Pod
	for _, pod := range pods {
		revision := pod.Annotations[annotation.Revision]
		if diagnose.Controls(owner, &pod) && revision != "" && revision != owner.Revision() {
			old = append(old, pod)
		}
	}
	return old
}

func (w *Waiter) listOutdated(ctx context.Context, owner manifest.Object, query kube.Query) ([]corev1.Pod, error) {
	pods, err := w.Scope.Client.Typed.CoreV1().Pods(query.Namespace).List(ctx, metav1.ListOptions{LabelSelector: query.Labels})
	if err != nil {
		return nil, err
	}
	return outdated(owner, pods.Items), nil
}

// awaitOldPodsGone keeps tests from meeting the previous build. Kubernetes calls
// a workload ready while the pods that it has replaced are still stopping.
func (w *Waiter) awaitOldPodsGone(ctx context.Context, owner manifest.Object) error {
	if !owner.Is(manifest.Deployment, manifest.DaemonSet) {
		return nil
	}
	owner, query, err := w.liveWorkload(ctx, owner)
	if err != nil || query.Labels == "" {
		return err
	}
	state := ""
	err = kube.UntilTyped(ctx, w.Scope.Client, query, func(pods []corev1.Pod) (bool, error) {
		gone := true
		for _, pod := range outdated(owner, pods) {
			if pod.DeletionTimestamp == nil {
				continue
			}
			state = "its old pod " + pod.Name + " has not stopped"
			w.Scope.Progress.WaitingFor("%s: %s", owner, state)
			w.shortenGracePeriod(ctx, &pod)
			// A pod that has stopped, and that only a finalizer keeps, can no longer affect a test.
			gone = gone && kube.HasStopped(&pod) && len(pod.Finalizers) > 0
		}
		return gone, nil
	})
	if ignoreForbidden(err) != nil {
		return &progress.NotReadyError{Object: owner, State: state, Cause: err}
	}
	return nil
}

// warnOfOldPods tells the user when tests would not meet what was just applied.
func (w *Waiter) warnOfOldPods(ctx context.Context, owner manifest.Object) error {
	reason := whyPodsStay(owner)
	if reason == "" {
		return nil
	}
	owner, query, err := w.liveWorkload(ctx, owner)
	if err != nil || query.Labels == "" {
		return err
	}
	if isPaused(owner) && owner.Number("status", "replicas") == 0 {
		w.Scope.Progress.Warn(owner, "it has no pods, since %s", reason)
	}
	old, err := w.listOutdated(ctx, owner, query)
	if err != nil {
		return ignoreForbidden(err)
	}
	for _, pod := range old {
		if pod.DeletionTimestamp == nil {
			w.Scope.Progress.Warn(owner, "its pod %s still runs an earlier template or build, since %s", pod.Name, reason)
		}
	}
	return nil
}

// awaitPodFailure returns why a pod of the workload's revision will never be ready, or "" once ctx ends.
// Meanwhile it deletes a StatefulSet's broken pods of earlier revisions, for which that would wait for ever.
func (w *Waiter) awaitPodFailure(ctx context.Context, owner manifest.Object) string {
	query, hasPods := diagnose.PodsOf(owner.Unstructured)
	if !hasPods {
		return ""
	}
	reason := ""
	// If the pods cannot be watched, the workload's own status still ends the wait.
	_ = w.Scope.Client.Until(ctx, query, func(pods []*unstructured.Unstructured) (bool, error) {
		for _, pod := range pods {
			revision, isOurs := pod.GetAnnotations()[annotation.Revision]
			if !isOurs || !diagnose.Controls(owner, pod) || pod.GetDeletionTimestamp() != nil || !diagnose.Stuck(pod) {
				continue
			}
			if revision == owner.Revision() {
				reason = cmp.Or(reason, diagnose.TerminalReason(pod))
			} else if owner.Is(manifest.StatefulSet) {
				_ = w.deletePod(ctx, pod) // The next change of its pods brings another try.
			}
		}
		return reason != "", nil
	})
	return reason
}

// deletePod spares a later pod of the same name.
func (w *Waiter) deletePod(ctx context.Context, pod metav1.Object) error {
	options := metav1.NewPreconditionDeleteOptions(string(pod.GetUID()))
	return lookup.IgnoreNotFound(w.Scope.Client.Typed.CoreV1().Pods(pod.GetNamespace()).Delete(ctx, pod.GetName(), *options))
}
