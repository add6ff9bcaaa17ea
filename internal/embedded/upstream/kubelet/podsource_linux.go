package kubelet

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/klog/v2"
	"k8s.io/kubernetes/pkg/kubelet"
	podconfig "k8s.io/kubernetes/pkg/kubelet/config"
	kubelettypes "k8s.io/kubernetes/pkg/kubelet/types"
	kubeletutil "k8s.io/kubernetes/pkg/kubelet/util"

	"github.com/seatrial/seatrial/internal/kube"
)

// usePodSource feeds the kubelet its pods as its own source would, but passes them through
// EditPods, and skips the second that the stock source sleeps before it starts to watch.
func usePodSource(ctx context.Context, dependencies *kubelet.Dependencies, o Options) {
	dependencies.PodStartupLatencyTracker = kubeletutil.NewPodStartupLatencyTracker()
	dependencies.PodConfig = podconfig.NewPodConfig(o.Recorder, dependencies.PodStartupLatencyTracker)
	updates := editUpdates(dependencies.PodConfig.Channel(ctx, kubelettypes.ApiserverSource), o.EditPods)
	// The source sleeps only after this has returned false, so it blocks instead.
	nodeHasSynced := func() bool { return awaitNodeReady(ctx, o.Client, o.NodeName) == nil }
	podconfig.NewSourceApiserver(klog.FromContext(ctx), o.Client.Typed, types.NodeName(o.NodeName), nodeHasSynced, updates)
}

// awaitNodeReady returns when the kubelet has its copy of the Node, by which it admits pods.
func awaitNodeReady(ctx context.Context, client *kube.Client, name string) error {
	node := kube.Query{Resource: corev1.SchemeGroupVersion.WithResource("nodes"), Name: name}
	return client.Until(ctx, node, func(found []*unstructured.Unstructured) (bool, error) {
		return len(found) > 0 && kube.Condition(found[0], "Ready").Status == metav1.ConditionTrue, nil
	})
}

// editUpdates is generic only because the kubelet does not export the type of its updates.
func editUpdates[T ~struct{ Pods []*corev1.Pod }](out chan<- T, edit func([]*corev1.Pod) []*corev1.Pod) chan<- T {
	in := make(chan T)
	go func() {
		for update := range in {
			out <- T{Pods: edit(struct{ Pods []*corev1.Pod }(update).Pods)}
		}
	}()
	return in
}
