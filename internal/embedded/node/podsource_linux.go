package node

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

// usePodSource feeds the kubelet its pods as its own source would, but with stubs made and
// probes hastened, and without that one's second of sleep before it starts to watch.
func (n *node) usePodSource(ctx context.Context, dependencies *kubelet.Dependencies) {
	dependencies.PodStartupLatencyTracker = kubeletutil.NewPodStartupLatencyTracker()
	dependencies.PodConfig = podconfig.NewPodConfig(n.recorder("kubelet"), dependencies.PodStartupLatencyTracker)
	// The kubelet admits pods by its copy of the Node, which it has once it reports on it.
	knowsItsNode := func() bool {
		own := kube.Query{Resource: corev1.SchemeGroupVersion.WithResource("nodes"), Name: n.Name}
		return n.client.Until(ctx, own, func(found []*unstructured.Unstructured) (bool, error) {
			return len(found) > 0 && kube.Condition(found[0], "Ready").Status == metav1.ConditionTrue, nil
		}) == nil
	}
	updates := editing(dependencies.PodConfig.Channel(ctx, kubelettypes.ApiserverSource), func(pods []*corev1.Pod) []*corev1.Pod {
		pods = n.stubs.edit(ctx, pods)
		if n.StockWaits {
			return pods
		}
		n.relister.see(pods)
		return n.probes.hasten(pods)
	})
	podconfig.NewSourceApiserver(klog.FromContext(ctx), n.client.Typed, types.NodeName(n.Name), knowsItsNode, updates)
}

// editing is generic only because the kubelet does not export the type of its updates.
func editing[T ~struct{ Pods []*corev1.Pod }](out chan<- T, edit func([]*corev1.Pod) []*corev1.Pod) chan<- T {
	in := make(chan T)
	go func() {
		for update := range in {
			out <- T{Pods: edit(struct{ Pods []*corev1.Pod }(update).Pods)}
		}
	}()
	return in
}
