package kind

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/util/retry"

	"github.com/seatrial/seatrial/internal/kube"
	"github.com/seatrial/seatrial/internal/project/config"
)

const (
	readyLimit   = 3 * time.Minute
	controlPlane = "node-role.kubernetes.io/control-plane"
)

// prepareNodes waits for the nodes, since kind only warns when they are not ready,
// and gives them what seatrial.yaml asks for.
func (c kindCluster) prepareNodes(ctx context.Context, kubeconfig []byte) error {
	client, err := kube.New(kubeconfig)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, readyLimit, fmt.Errorf("kind's nodes were not ready within %s", readyLimit))
	defer cancel()
	var nodes []*unstructured.Unstructured
	query := kube.Query{Resource: corev1.SchemeGroupVersion.WithResource("nodes")}
	err = client.Until(ctx, query, func(current []*unstructured.Unstructured) (bool, error) {
		nodes = current
		return c.allReady(nodes), nil
	})
	if err != nil {
		return err
	}
	for i, node := range nodes {
		var settings config.Node
		if i < len(c.settings.Settings) {
			settings = c.settings.Settings[i]
		}
		err := retry.RetryOnConflict(retry.DefaultBackoff, func() error { return adjustNode(ctx, client, node.GetName(), settings) })
		if err != nil {
			return err
		}
	}
	return client.AwaitNamespace(ctx, metav1.NamespaceDefault)
}

func (c kindCluster) allReady(nodes []*unstructured.Unstructured) bool {
	// A configuration of the user's has its own number of nodes, and may leave the network plugin to a component.
	custom := c.settings.KindConfig != ""
	for _, node := range nodes {
		ready := kube.Condition(node, "Ready")
		lacksOnlyNetwork := strings.Contains(ready.Message, "NetworkPluginNotReady")
		if ready.Status != metav1.ConditionTrue && (!custom || !lacksOnlyNetwork) {
			return false
		}
	}
	if custom {
		return len(nodes) > 0
	}
	return len(nodes) >= c.settings.Nodes
}

func adjustNode(ctx context.Context, client *kube.Client, name string, settings config.Node) error {
	nodes := client.Typed.CoreV1().Nodes()
	node, err := nodes.Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return err
	}
	// The kubelet would overwrite any but extended resources.
	for key, amount := range settings.Capacity {
		if strings.Contains(key, "/") {
			node.Status.Capacity[corev1.ResourceName(key)] = resource.MustParse(amount)
			node.Status.Allocatable[corev1.ResourceName(key)] = resource.MustParse(amount)
		}
	}
	node, err = nodes.UpdateStatus(ctx, node, metav1.UpdateOptions{})
	if err != nil {
		return err
	}
	maps.Copy(node.Labels, settings.Labels)
	node.Spec.Taints = slices.DeleteFunc(node.Spec.Taints, func(taint corev1.Taint) bool { return taint.Key == controlPlane })
	for _, taint := range settings.Taints {
		effect := corev1.TaintEffect(taint.Effect)
		node.Spec.Taints = append(node.Spec.Taints, corev1.Taint{Key: taint.Key, Value: taint.Value, Effect: effect})
	}
	_, err = nodes.Update(ctx, node, metav1.UpdateOptions{})
	return err
}
