package kube

import (
	"context"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	k8sruntime "k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/cache"
	"k8s.io/utils/ptr"
)

// EachPod calls handle with every pod, and again after each change to it, until ctx ends.
func (c *Client) EachPod(ctx context.Context, handle func(*corev1.Pod)) {
	pods := c.Typed.CoreV1().Pods("")
	_, informer := cache.NewInformerWithOptions(cache.InformerOptions{
		ListerWatcher: &cache.ListWatch{
			ListWithContextFunc: func(ctx context.Context, options metav1.ListOptions) (k8sruntime.Object, error) {
				return pods.List(ctx, options)
			},
			WatchFuncWithContext: pods.Watch,
		},
		ObjectType: &corev1.Pod{},
		Handler: cache.ResourceEventHandlerFuncs{
			AddFunc:    func(pod any) { handle(pod.(*corev1.Pod)) },
			UpdateFunc: func(_, pod any) { handle(pod.(*corev1.Pod)) },
		},
	})
	informer.RunWithContext(ctx)
}

// HasStopped reports whether a pod is in a terminal phase.
func HasStopped(pod *corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
}

// HoldsLease reports whether a pod holds a leader election lease. By convention, the
// holder's identity is the pod's name, optionally followed by "_" and a suffix.
func HoldsLease(pod *corev1.Pod, lease *coordinationv1.Lease) bool {
	name, _, _ := strings.Cut(ptr.Deref(lease.Spec.HolderIdentity, ""), "_")
	return lease.Namespace == pod.Namespace && name == pod.Name
}

// DeploymentOf returns the name of the Deployment that a pod belongs to, or "". It goes by
// the pod's owner, since other pods may have the Deployment's labels.
func DeploymentOf(pod *corev1.Pod) string {
	owner := metav1.GetControllerOf(pod)
	if owner == nil || owner.Kind != "ReplicaSet" {
		return ""
	}
	name, found := strings.CutSuffix(owner.Name, "-"+pod.Labels[appsv1.DefaultDeploymentUniqueLabelKey])
	if !found {
		return ""
	}
	return name
}

// Arguments returns what a container passes to its program.
func Arguments(container corev1.Container) []string {
	return slices.Concat(container.Command[min(1, len(container.Command)):], container.Args)
}
