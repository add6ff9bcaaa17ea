package controlplane

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/seatrial/seatrial/internal/embedded/upstream/fastpath"
	"github.com/seatrial/seatrial/internal/kube"
)

// awaitPodsAccepted returns once a pod in the default namespace would be
// admitted and scheduled, and could reach the API server.
func (c *cluster) awaitPodsAccepted(ctx context.Context) error {
	if err := c.client.AwaitNamespace(ctx, metav1.NamespaceDefault); err != nil {
		return err
	}
	apiEndpoints := kube.Query{
		Resource: discoveryv1.SchemeGroupVersion.WithResource("endpointslices"), Namespace: metav1.NamespaceDefault, Name: "kubernetes",
	}
	if err := c.client.AwaitExistence(ctx, apiEndpoints); err != nil {
		return err
	}
	nodes := kube.Query{Resource: corev1.SchemeGroupVersion.WithResource("nodes")}
	return c.client.Until(ctx, nodes, func(nodes []*unstructured.Unstructured) (bool, error) {
		starting := slices.DeleteFunc(slices.Clone(nodes), func(node *unstructured.Unstructured) bool { return !isStarting(node) })
		for _, node := range starting {
			if isReady(node) && !c.Cluster.StockWaits {
				_ = fastpath.UntaintReadyNode(ctx, c.client.Typed, node.GetName()) // The stock controller follows.
			}
		}
		return len(starting) == 0, nil
	})
}

// isStarting also looks for the taint with which a Node is admitted, and which goes a little after it is ready.
func isStarting(node *unstructured.Unstructured) bool {
	taints, _, _ := unstructured.NestedSlice(node.Object, "spec", "taints")
	isTainted := slices.ContainsFunc(taints, func(taint any) bool { return taint.(map[string]any)["key"] == corev1.TaintNodeNotReady })
	return isTainted || !isReady(node)
}

func isReady(node *unstructured.Unstructured) bool {
	return kube.Condition(node, "Ready").Status == metav1.ConditionTrue
}
