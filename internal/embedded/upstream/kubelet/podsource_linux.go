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
	synced := nodeHasSynced(ctx, o.Client, o.NodeName)
	podconfig.NewSourceApiserver(klog.FromContext(ctx), o.Client.Typed, types.NodeName(o.NodeName), synced, updates)
}

// nodeHasSynced tells the source when the kubelet has its copy of the Node, by which it admits
// pods. The source sleeps only after it has been told false, so the function blocks instead.
func nodeHasSynced(ctx context.Context, client *kube.Client, name string) func() bool {
	node := kube.Query{Resource: corev1.SchemeGroupVersion.WithResource("nodes"), Name: name}
	isReady := func(found []*unstructured.Unstructured) (bool, error) {
		return len(found) > 0 && kube.Condition(found[0], "Ready").Status == metav1.ConditionTrue, nil
	}
	return func() bool { return client.Until(ctx, node, isReady) == nil }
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
