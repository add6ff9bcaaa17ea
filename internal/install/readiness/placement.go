package readiness

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"

	"github.com/seatrial/seatrial/internal/install/manifest"
)

const nodeRolePrefix = "node-role.kubernetes.io/"

// requiredLabels returns labels that would let a node take a pod, as far as its selector and first affinity term say.
func requiredLabels(spec corev1.PodSpec) map[string]string {
	required := map[string]string{}
	maps.Copy(required, spec.NodeSelector)
	if spec.Affinity == nil || spec.Affinity.NodeAffinity == nil {
		return required
	}
	selector := spec.Affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution
	if selector == nil || len(selector.NodeSelectorTerms) == 0 {
		return required
	}
	for _, term := range selector.NodeSelectorTerms[0].MatchExpressions {
		switch {
		case term.Operator == corev1.NodeSelectorOpExists:
			required[term.Key] = ""
		case term.Operator == corev1.NodeSelectorOpIn && len(term.Values) > 0:
			required[term.Key] = term.Values[0]
		}
	}
	return required
}

// adviseOnLabels says what the nodes lack for a pod, or nothing if one of them suits it.
func adviseOnLabels(spec corev1.PodSpec, nodes []corev1.Node) string {
	affinity := nodeaffinity.GetRequiredNodeAffinity(&corev1.Pod{Spec: spec})
	for i := range nodes {
		if suits, err := affinity.Match(&nodes[i]); suits || err != nil {
			return ""
		}
	}
	var missing []string
	for key, value := range requiredLabels(spec) {
		hasIt := func(node corev1.Node) bool {
			actual, found := node.Labels[key]
			return found && actual == value
		}
		if !slices.ContainsFunc(nodes, hasIt) {
			missing = append(missing, fmt.Sprintf("%s: %q", key, value))
		}
	}
	if len(missing) == 0 {
		return ""
	}
	slices.Sort(missing)
	const advice = "no node has the labels that its pods require; for an embedded or kind cluster, set cluster.nodes to [{labels: {%s}}]"
	return fmt.Sprintf(advice, strings.Join(missing, ", "))
}

// adviseOnScheduling turns the scheduler's reason into the key of seatrial.yaml that would help.
func adviseOnScheduling(message string) string {
	switch {
	case strings.Contains(message, "anti-affinity"), strings.Contains(message, "topology spread"), strings.Contains(message, "free ports"):
		return "its pods cannot share a node; for an embedded or kind cluster, raise cluster.nodes"
	case strings.Contains(message, "Insufficient"):
		return "no node has the resources that its pods request; for an embedded cluster, set cluster.capacity"
	}
	return ""
}

func (w *Waiter) labelAdvice(ctx context.Context, owner manifest.Object) string {
	spec := owner.PodSpec()
	if len(requiredLabels(spec)) == 0 {
		return ""
	}
	nodes, err := w.Scope.Client.Typed.CoreV1().Nodes().List(ctx, metav1.ListOptions{})
	if err != nil || len(nodes.Items) == 0 {
		return ""
	}
	return adviseOnLabels(spec, nodes.Items)
}

// WarnOfNodeRoles warns if a workload needs a node role that no node has. A DaemonSet would then be ready with no pod.
// Other labels are often meant to be absent, or are added by an operator.
func (w *Waiter) WarnOfNodeRoles(ctx context.Context, owner manifest.Object) error {
	if advice := w.labelAdvice(ctx, owner); strings.Contains(advice, nodeRolePrefix) {
		w.Scope.Progress.Warn(owner, "%s", advice)
	}
	return nil
}

// placementAdvice says how the cluster could take a workload's pods, if it does not.
func (w *Waiter) placementAdvice(ctx context.Context, owner manifest.Object) string {
	if advice := w.labelAdvice(ctx, owner); advice != "" {
		return advice
	}
	pods, _ := w.Scope.CurrentPods(ctx, owner)
	for _, pod := range pods {
		for _, condition := range pod.Status.Conditions {
			if condition.Reason == corev1.PodReasonUnschedulable {
				return adviseOnScheduling(condition.Message)
			}
		}
	}
	return ""
}
