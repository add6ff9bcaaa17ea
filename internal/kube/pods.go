package kube

import (
	"context"
	"strings"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	k8sruntime "k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/cache"
	"k8s.io/utils/ptr"
)

// EachPod calls see with every pod, and again after each change to it, until ctx ends.
func (c *Client) EachPod(ctx context.Context, see func(*corev1.Pod)) {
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
			AddFunc:    func(pod any) { see(pod.(*corev1.Pod)) },
			UpdateFunc: func(_, pod any) { see(pod.(*corev1.Pod)) },
		},
	})
	informer.RunWithContext(ctx)
}

// HasStopped reports whether a pod has ended for good.
func HasStopped(pod *corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
}

// HoldsLease reports whether a pod is a lease's leader. By custom, a leader is called by
// its pod's name, with or without a suffix after an underscore.
func HoldsLease(pod *corev1.Pod, lease *coordinationv1.Lease) bool {
	name, _, _ := strings.Cut(ptr.Deref(lease.Spec.HolderIdentity, ""), "_")
	return lease.Namespace == pod.Namespace && name == pod.Name
}
