package operator

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"

	"github.com/seatrial/seatrial/internal/kube"
	"github.com/seatrial/seatrial/internal/sys/loadaware"
)

// ReplacePods deletes a Deployment's pods, and returns once they have stopped and their leases are free.
// Unlike a Tracker, it needs no journal, and does not wait for the new pods.
func ReplacePods(ctx context.Context, client kubernetes.Interface, deployment types.NamespacedName) error {
	ctx, cancel := loadaware.WithTimeout(ctx, restartTimeout)
	defer cancel()
	all, err := client.CoreV1().Pods(deployment.Namespace).List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	pods := slices.DeleteFunc(all.Items, func(pod corev1.Pod) bool { return kube.DeploymentOf(&pod) != deployment.Name })
	if err := deletePods(ctx, client, pods); err != nil {
		return err
	}
	return kube.PollEvery(ctx, pollInterval, func() (bool, error) {
		// A pod can take its lease back for as long as it runs.
		stopped := haveStopped(ctx, client, pods)
		return stopped, ReleaseLeases(ctx, client, pods...)
	})
}

// ReleaseLeases frees those that pods hold in their own namespaces, so that the next leader need not wait.
func ReleaseLeases(ctx context.Context, client kubernetes.Interface, pods ...corev1.Pod) error {
	for _, pod := range pods {
		leases, err := client.CoordinationV1().Leases(pod.Namespace).List(ctx, metav1.ListOptions{})
		if err != nil {
			return err
		}
		for _, lease := range leases.Items {
			if !kube.HoldsLease(&pod, &lease) {
				continue
			}
			if err := release(ctx, client, lease.Namespace+"/"+lease.Name, *lease.Spec.HolderIdentity); err != nil {
				return err
			}
		}
	}
	return nil
}

func deletePods(ctx context.Context, client kubernetes.Interface, pods []corev1.Pod) error {
	for _, pod := range pods {
		err := client.CoreV1().Pods(pod.Namespace).Delete(ctx, pod.Name, metav1.DeleteOptions{GracePeriodSeconds: new(int64(1))})
		if err != nil && !apierrors.IsNotFound(err) {
			return err
		}
	}
	return nil
}
