package kind

import (
	"context"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/util/retry"

	"github.com/seatrial/seatrial/internal/image"
	"github.com/seatrial/seatrial/internal/kube"
	"github.com/seatrial/seatrial/internal/project/config"
)

const (
	readyLimit   = 3 * time.Minute
	controlPlane = "node-role.kubernetes.io/control-plane"
)

var snapshotter = regexp.MustCompile(`(?m)^\s*snapshotter = ['"]([\w-]+)['"]`)

// readyNodes waits for the nodes, since kind only warns when they are not ready,
// and gives them what seatrial.yaml asks for.
func (c Cluster) readyNodes(ctx context.Context, kubeconfig []byte) error {
	client, err := kube.New(kubeconfig)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, readyLimit, fmt.Errorf("kind's nodes were not ready within %s", readyLimit))
	defer cancel()
	var names []string
	err = client.Until(ctx, kube.Query{Resource: corev1.SchemeGroupVersion.WithResource("nodes")}, func(nodes []*unstructured.Unstructured) (bool, error) {
		names = nil
		for _, node := range nodes {
			// A configuration of the user's may leave the network plugin to a component.
			ready := kube.Condition(node, "Ready")
			if ready.Status == metav1.ConditionTrue || c.Settings.KindConfig != "" && strings.Contains(ready.Message, "NetworkPluginNotReady") {
				names = append(names, node.GetName())
			}
		}
		return len(names) == len(nodes) && (len(names) >= c.Settings.Nodes || c.Settings.KindConfig != "" && len(names) > 0), nil
	})
	for i := 0; err == nil && i < len(names); i++ {
		var settings config.Node
		if i < len(c.Settings.Settings) {
			settings = c.Settings.Settings[i]
		}
		err = retry.RetryOnConflict(retry.DefaultBackoff, func() error { return adjustNode(ctx, client, names[i], settings) })
	}
	if err != nil {
		return err
	}
	return client.AwaitNamespace(ctx, metav1.NamespaceDefault)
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
	if node, err = nodes.UpdateStatus(ctx, node, metav1.UpdateOptions{}); err != nil {
		return err
	}
	maps.Copy(node.Labels, settings.Labels)
	node.Spec.Taints = slices.DeleteFunc(node.Spec.Taints, func(taint corev1.Taint) bool { return taint.Key == controlPlane })
	for _, taint := range settings.Taints {
		node.Spec.Taints = append(node.Spec.Taints, corev1.Taint{Key: taint.Key, Value: taint.Value, Effect: corev1.TaintEffect(taint.Effect)})
	}
	_, err = nodes.Update(ctx, node, metav1.UpdateOptions{})
	return err
}

// NameOf returns the name of the kind cluster that a node belongs to, if it does.
func NameOf(node corev1.Node) string {
	// kind://docker/CLUSTER/NODE
	if parts := strings.Split(node.Spec.ProviderID, "/"); len(parts) == 5 && parts[0] == "kind:" {
		return parts[3]
	}
	return ""
}

// Nodes returns those of the cluster that are on this machine's engine.
func (c Cluster) Nodes(ctx context.Context, ours bool) ([]image.Node, error) {
	engine, err := provider()
	if err != nil {
		return nil, err
	}
	containers, err := engine.ListInternalNodes(c.Name)
	if err != nil {
		return nil, withOutput(err)
	}
	var nodes []image.Node
	for _, container := range containers {
		run := func(ctx context.Context, stdin io.Reader, program string, args ...string) (string, error) {
			var output strings.Builder
			cmd := container.CommandContext(ctx, program, args...).SetStdout(&output)
			if stdin != nil {
				cmd.SetStdin(stdin)
			}
			err := cmd.Run()
			return output.String(), withOutput(err)
		}
		node := image.Node{Name: container.String(), Ours: ours, Ctr: func(ctx context.Context, stdin io.Reader, args ...string) (string, error) {
			return run(ctx, stdin, "ctr", append([]string{"--namespace=k8s.io"}, args...)...)
		}}
		// On some filesystems kind picks another than containerd's default.
		settings, _ := run(ctx, nil, "cat", "/etc/containerd/config.toml")
		if chosen := snapshotter.FindStringSubmatch(settings); chosen != nil {
			node.ImportFlags = []string{"--snapshotter=" + chosen[1]}
		}
		nodes = append(nodes, node)
	}
	return nodes, nil
}
