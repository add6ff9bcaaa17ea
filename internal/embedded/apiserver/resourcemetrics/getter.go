package resourcemetrics

import (
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	corelisters "k8s.io/client-go/listers/core/v1"
	"k8s.io/metrics/pkg/apis/metrics"
)

// getter turns samples into the API's objects.
type getter struct {
	nodes   corelisters.NodeLister
	sampler *sampler
}

func (g *getter) GetNodeMetrics(nodes ...*corev1.Node) ([]metrics.NodeMetrics, error) {
	spans, err := g.sampler.measureAll(namesOf(nodes))
	if err != nil {
		return nil, err
	}
	var all []metrics.NodeMetrics
	for _, node := range nodes {
		measured, found := spans[node.Name]
		if !found {
			continue
		}
		usage, window := usageBetween(&measured.earlier.node, &measured.latest.node)
		all = append(all, metrics.NodeMetrics{
			ObjectMeta: objectMeta(node.ObjectMeta),
			Timestamp:  metav1.NewTime(measured.latest.node.at), Window: metav1.Duration{Duration: window}, Usage: usage,
		})
	}
	return all, nil
}

func (g *getter) GetPodMetrics(pods ...*metav1.PartialObjectMetadata) ([]metrics.PodMetrics, error) {
	if len(pods) == 0 {
		return nil, nil
	}
	nodes, err := g.nodes.List(labels.Everything())
	if err != nil {
		return nil, err
	}
	spans, err := g.sampler.measureAll(namesOf(nodes))
	if err != nil {
		return nil, err
	}
	var all []metrics.PodMetrics
	for _, pod := range pods {
		for _, measured := range spans {
			if found := measured.pod(pod.ObjectMeta); len(found.Containers) > 0 {
				all = append(all, found)
				break
			}
		}
	}
	return all, nil
}

// pod has no containers if the pod does not run on this node.
func (s span) pod(meta metav1.ObjectMeta) metrics.PodMetrics {
	key := types.NamespacedName{Namespace: meta.Namespace, Name: meta.Name}
	pod := metrics.PodMetrics{ObjectMeta: objectMeta(meta)}
	for _, name := range slices.Sorted(maps.Keys(s.latest.pods[key])) {
		latest := s.latest.pods[key][name]
		usage, window := usageBetween(s.earlier.pods[key][name], latest)
		pod.Containers = append(pod.Containers, metrics.ContainerMetrics{Name: name, Usage: usage})
		// An autoscaler distrusts a window that began before the pod was ready, so it is told the longest.
		if window > pod.Window.Duration {
			pod.Timestamp, pod.Window.Duration = metav1.NewTime(latest.at), window
		}
	}
	return pod
}

// usageBetween measures a container from its start, if earlier is nil or is of the one that it replaced.
func usageBetween(earlier, latest *point) (corev1.ResourceList, time.Duration) {
	if earlier == nil || !earlier.started.Equal(latest.started) {
		earlier = &point{at: latest.started}
	}
	window := max(latest.at.Sub(earlier.at), minWindow)
	cores := max(latest.cpuSeconds-earlier.cpuSeconds, 0) / window.Seconds()
	return corev1.ResourceList{
		corev1.ResourceCPU:    *resource.NewScaledQuantity(int64(cores*1e9), resource.Nano),
		corev1.ResourceMemory: *resource.NewQuantity(latest.workingSet, resource.BinarySI),
	}, window
}

func objectMeta(of metav1.ObjectMeta) metav1.ObjectMeta {
	return metav1.ObjectMeta{Name: of.Name, Namespace: of.Namespace, Labels: of.Labels, CreationTimestamp: metav1.Now()}
}

func namesOf(nodes []*corev1.Node) []string {
	names := make([]string, len(nodes))
	for i, node := range nodes {
		names[i] = node.Name
	}
	return names
}
