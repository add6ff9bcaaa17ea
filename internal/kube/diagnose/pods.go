package diagnose

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/seatrial/seatrial/internal/kube"
)

const (
	// A healthy program may crash once or twice while its dependencies start.
	crashesInLoop = 3
	shownLogLines = 15
)

var podResource = corev1.SchemeGroupVersion.WithResource("pods")

// PodsOf returns a query for a workload's pods of every revision, or false for another kind.
// Other pods may have the same labels, so check each with Controls.
func PodsOf(workload *unstructured.Unstructured) (kube.Query, bool) {
	query := kube.Query{Resource: podResource, Namespace: workload.GetNamespace()}
	switch workload.GroupVersionKind().GroupKind().String() {
	case "Job.batch":
		query.Labels = labels.Set{"batch.kubernetes.io/job-name": workload.GetName()}.String()
	case "Deployment.apps", "StatefulSet.apps", "DaemonSet.apps", "ReplicaSet.apps":
		fields, _, _ := unstructured.NestedMap(workload.Object, "spec", "selector")
		var selector metav1.LabelSelector
		if err := runtime.DefaultUnstructuredConverter.FromUnstructured(fields, &selector); err != nil {
			return query, false
		}
		if parsed, err := metav1.LabelSelectorAsSelector(&selector); err == nil {
			query.Labels = parsed.String()
		}
	case "ReplicationController":
		set, hasSelector, _ := unstructured.NestedStringMap(workload.Object, "spec", "selector")
		if !hasSelector {
			set, _, _ = unstructured.NestedStringMap(workload.Object, "spec", "template", "metadata", "labels")
		}
		query.Labels = labels.Set(set).String()
	}
	return query, query.Labels != ""
}

// Controls reports whether a pod in a workload's namespace is the workload's. It goes by names, since a manifest has no UID.
func Controls(workload, pod metav1.Object) bool {
	controller := metav1.GetControllerOf(pod)
	if controller == nil {
		return false
	}
	hash, isDeployments := pod.GetLabels()[appsv1.DefaultDeploymentUniqueLabelKey]
	return controller.Name == workload.GetName() || isDeployments && controller.Name == workload.GetName()+"-"+hash
}

// TerminalReason returns why a pod will never become ready by itself, or "" if it still may.
func TerminalReason(object *unstructured.Unstructured) string {
	var pod corev1.Pod
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &pod); err != nil {
		return ""
	}
	for _, container := range statuses(&pod) {
		waiting := container.State.Waiting
		switch {
		case waiting != nil && isPermanentPullFailure(waiting):
			return fmt.Sprintf("the image %s is missing (%s)", container.Image, waiting.Reason)
		case waiting != nil && waiting.Reason == "CreateContainerConfigError" && strings.Contains(waiting.Message, "runAsNonRoot"):
			return waiting.Message
		case container.RestartCount+1 >= crashesInLoop && crashed(container.State) && pod.Spec.RestartPolicy == corev1.RestartPolicyAlways:
			return fmt.Sprintf("the container %s is in a crash loop (CrashLoopBackOff)", container.Name)
		}
	}
	return ""
}

func crashed(state corev1.ContainerState) bool {
	if state.Waiting != nil {
		return state.Waiting.Reason == "CrashLoopBackOff" || state.Waiting.Reason == "RunContainerError"
	}
	return state.Terminated != nil && state.Terminated.ExitCode != 0
}

func statuses(pod *corev1.Pod) []corev1.ContainerStatus {
	return slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses)
}

func describePod(ctx context.Context, client *kube.Client, pod *corev1.Pod) []string {
	var details []string
	for _, condition := range pod.Status.Conditions {
		if condition.Type == corev1.PodScheduled && condition.Status == corev1.ConditionFalse {
			details = append(details, "not scheduled: "+condition.Message)
		}
	}
	for _, container := range statuses(pod) {
		details = append(details, fmt.Sprintf("container %s: %s", container.Name, describeContainer(container)))
	}
	details = append(details, events(ctx, client, "Pod", pod.Namespace, pod.Name)...)
	for _, container := range statuses(pod) {
		details = append(details, lastLogLines(ctx, client, pod, container.Name)...)
	}
	return section(fmt.Sprintf("Pod %s/%s is %s", pod.Namespace, pod.Name, pod.Status.Phase), details)
}

func describeContainer(container corev1.ContainerStatus) string {
	var text string
	switch state := container.State; {
	case state.Waiting != nil:
		text = strings.TrimSuffix(state.Waiting.Reason+": "+state.Waiting.Message, ": ")
	case state.Terminated != nil:
		text = DescribeExit(state.Terminated)
	case container.Ready:
		text = "running and ready"
	default:
		text = "running, not ready"
	}
	if last := container.LastTerminationState.Terminated; last != nil {
		text += fmt.Sprintf("; restarts: %d, last %s", container.RestartCount, DescribeExit(last))
	}
	return text
}

// DescribeExit says how a container ended.
func DescribeExit(ended *corev1.ContainerStateTerminated) string {
	return fmt.Sprintf("exited with code %d (%s)", ended.ExitCode, cmp.Or(strings.TrimSpace(ended.Message), ended.Reason))
}

func lastLogLines(ctx context.Context, client *kube.Client, pod *corev1.Pod, container string) []string {
	for _, previous := range []bool{false, true} {
		if lines := LogExcerpt(ctx, client, pod, container, previous, shownLogLines); len(lines) > 0 {
			return section("last log lines of "+container+":", lines)
		}
	}
	return nil
}

// worstPod returns the least healthy pod. One is enough, since replicas mostly fail in the same way.
func worstPod(ctx context.Context, client *kube.Client, query kube.Query, keep func(*corev1.Pod) bool) *corev1.Pod {
	list, err := client.Typed.CoreV1().Pods(query.Namespace).List(ctx, metav1.ListOptions{LabelSelector: query.Labels})
	if err != nil {
		return nil
	}
	pods := slices.DeleteFunc(list.Items, func(pod corev1.Pod) bool { return pod.DeletionTimestamp != nil || !keep(&pod) })
	if len(pods) == 0 {
		return nil
	}
	return new(slices.MaxFunc(pods, func(a, b corev1.Pod) int { return cmp.Compare(severity(&a), severity(&b)) }))
}

// severity is higher for a pod with more unready containers and more restarts.
func severity(pod *corev1.Pod) int32 {
	var score int32
	if pod.Status.Phase != corev1.PodRunning {
		score++
	}
	for _, container := range statuses(pod) {
		if !container.Ready {
			score += 1 + container.RestartCount
		}
	}
	return score
}
