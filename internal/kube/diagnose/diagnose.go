// Package diagnose explains why an object is not ready, from pod statuses, events
// and logs. It is best effort: whatever cannot be read is left out.
package diagnose

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/seatrial/seatrial/internal/kube"
)

const shownEvents = 8

// routineReasons are those of the events that every container start produces.
var routineReasons = []string{"Pulling", "Pulled", "Created"}

// PodFilter selects pods by their annotations.
type PodFilter func(annotations map[string]string) bool

// Object describes an object's events. For a workload it describes instead the
// state, events and logs of the least healthy pod that keep accepts.
func Object(ctx context.Context, client *kube.Client, object *unstructured.Unstructured, keep PodFilter) []string {
	if object.GetKind() == "Pod" {
		if pod, err := client.Typed.CoreV1().Pods(object.GetNamespace()).Get(ctx, object.GetName(), metav1.GetOptions{}); err == nil {
			return describePod(ctx, client, pod)
		}
	}
	if query, hasPods := PodsOf(object); hasPods {
		isWanted := func(pod *corev1.Pod) bool { return Controls(object, pod) && keep(pod.Annotations) }
		if pod := worstPod(ctx, client, query, isWanted); pod != nil {
			return describePod(ctx, client, pod)
		}
	}
	return events(ctx, client, object.GetKind(), object.GetNamespace(), object.GetName())
}

// Service describes the least healthy pod behind a Service, or says that there is none.
func Service(ctx context.Context, client *kube.Client, namespace, name string) []string {
	service, err := client.Typed.CoreV1().Services(namespace).Get(ctx, name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return []string{fmt.Sprintf("Service %s/%s does not exist", namespace, name)}
	}
	if err != nil || len(service.Spec.Selector) == 0 {
		return nil
	}
	query := kube.Query{Namespace: namespace, Labels: labels.Set(service.Spec.Selector).String()}
	if pod := worstPod(ctx, client, query, func(*corev1.Pod) bool { return true }); pod != nil {
		return describePod(ctx, client, pod)
	}
	return []string{fmt.Sprintf("Service %s/%s selects %s, and no pod has those labels", namespace, name, query.Labels)}
}

func events(ctx context.Context, client *kube.Client, kind, namespace, name string) []string {
	selector := fields.Set{"involvedObject.kind": kind, "involvedObject.name": name}.String()
	list, err := client.Typed.CoreV1().Events(namespace).List(ctx, metav1.ListOptions{FieldSelector: selector})
	if err != nil || len(list.Items) == 0 {
		return nil
	}
	slices.SortStableFunc(list.Items, func(a, b corev1.Event) int { return a.CreationTimestamp.Compare(b.CreationTimestamp.Time) })
	var lines []string
	for _, event := range list.Items {
		line := event.Reason + ": " + event.Message
		if event.Count > 1 {
			line += fmt.Sprintf(" (%d times)", event.Count)
		}
		if !slices.Contains(routineReasons, event.Reason) {
			lines = append(lines, line)
		}
	}
	lines = lines[max(0, len(lines)-shownEvents):]
	return section("events:", lines)
}

func section(title string, lines []string) []string {
	indented := []string{title}
	for _, line := range lines {
		indented = append(indented, "  "+line)
	}
	return indented
}
