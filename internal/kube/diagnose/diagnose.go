// Package diagnose says why an object is not ready, from what the cluster
// knows. What cannot be read is left out.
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

// routineReasons come with every start of a container.
var routineReasons = []string{"Pulling", "Pulled", "Created"}

// Object returns lines on an object's events or, for a workload, on the state,
// events and log of its worst pod among those that keep accepts.
func Object(ctx context.Context, client *kube.Client, object *unstructured.Unstructured, keep func(annotations map[string]string) bool) []string {
	if object.GetKind() == "Pod" {
		if pod, err := client.Typed.CoreV1().Pods(object.GetNamespace()).Get(ctx, object.GetName(), metav1.GetOptions{}); err == nil {
			return describePod(ctx, client, pod)
		}
	}
	if query, hasPods := PodsOf(object); hasPods {
		if pod := worstPod(ctx, client, query, keep); pod != nil {
			return describePod(ctx, client, pod)
		}
	}
	return events(ctx, client, object.GetKind(), object.GetNamespace(), object.GetName())
}

// Service returns lines on the pods behind a Service.
func Service(ctx context.Context, client *kube.Client, namespace, name string) []string {
	service, err := client.Typed.CoreV1().Services(namespace).Get(ctx, name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return []string{fmt.Sprintf("Service %s/%s does not exist", namespace, name)}
	}
	if err != nil || len(service.Spec.Selector) == 0 {
		return nil
	}
	query := kube.Query{Namespace: namespace, Labels: labels.Set(service.Spec.Selector).String()}
	if pod := worstPod(ctx, client, query, func(map[string]string) bool { return true }); pod != nil {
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
