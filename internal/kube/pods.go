package kube

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	k8sruntime "k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/cache"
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
