package evidence

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/kubectl/pkg/util/podutils"

	"github.com/seatrial/seatrial/internal/api/imageset"
	"github.com/seatrial/seatrial/internal/kube"
	"github.com/seatrial/seatrial/internal/kube/diagnose"
)

// typed converts an object that the API server has sent, which therefore fits its Go type.
func typed[T any](object kube.Stored) *T {
	value := new(T)
	_ = runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, value)
	return value
}

func (q *inquiry) podTrouble(ctx context.Context, object kube.Stored) []string {
	pod := typed[corev1.Pod](object)
	if pod.Status.Phase == corev1.PodPending {
		needed := filter(q.referencesOf(ctx, object), func(o kube.Stored) bool { return !isReady(o) })
		if causes := q.troubleOfAll(ctx, needed); len(causes) > 0 {
			return causes
		}
	}
	problem := q.podProblem(ctx, pod)
	if problem == "" {
		return q.dropsOfProgram(ctx, pod)
	}
	return append([]string{problem}, q.quotedRefusals(ctx, problem)...)
}

// podProblem describes what is wrong with the pod itself, with the log lines that tell more.
func (q *inquiry) podProblem(ctx context.Context, pod *corev1.Pod) string {
	problem, container := diagnose.PodProblem(pod, q.eventsIn(ctx, pod.Namespace))
	if problem == "" {
		problem, container = diagnose.PassingProblem(pod, time.Now())
	}
	if problem == "" {
		return ""
	}
	headline := fmt.Sprintf("Pod %s/%s %s", pod.Namespace, pod.Name, problem)
	details := diagnose.Excerpt(q.logOfProblem(ctx, pod, container), shownLogLines)
	for _, drop := range q.lastDrop(ctx, pod.Namespace, pod.UID, isOutgoingDrop) {
		if !strings.Contains(problem, drop) {
			details = append(details, drop)
		}
	}
	return withDetails(headline, details...)
}

// logOfProblem includes the run before the last restart, since the container may have restarted once more by now.
func (q *inquiry) logOfProblem(ctx context.Context, pod *corev1.Pod, container string) string {
	statuses := slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses)
	i := slices.IndexFunc(statuses, func(s corev1.ContainerStatus) bool { return s.Name == container })
	if i < 0 {
		return ""
	}
	read := func(previous bool) string {
		options := corev1.PodLogOptions{Container: container, Previous: previous, TailLines: new(int64(maxLogLines))}
		return diagnose.Log(ctx, q.Client, pod, options)
	}
	if statuses[i].State.Running != nil && statuses[i].RestartCount > 0 {
		return read(true)
	}
	current := read(false)
	if previous := read(true); current == "" || diagnose.HasCrashReport(previous) && !diagnose.HasCrashReport(current) {
		return previous
	}
	return current
}

// backendTrouble says why a Service leads to no ready pod, or to no port of one.
func (q *inquiry) backendTrouble(ctx context.Context, namespace, name string) []string {
	contents := q.contentsOf(ctx, namespace)
	i := slices.IndexFunc(contents, func(o kube.Stored) bool { return builtInKind(o) == "Service" && o.GetName() == name })
	if i < 0 {
		return nil
	}
	service := typed[corev1.Service](contents[i])
	if len(service.Spec.Selector) == 0 {
		return nil
	}
	selector := labels.SelectorFromSet(service.Spec.Selector)
	pods := filter(contents, func(o kube.Stored) bool {
		return builtInKind(o) == "Pod" && o.GetDeletionTimestamp() == nil && selector.Matches(labels.Set(o.GetLabels()))
	})
	if len(pods) == 0 {
		if causes := q.troubleOfAll(ctx, filter(contents, func(o kube.Stored) bool { return makesPods(o, selector) })); len(causes) > 0 {
			return causes
		}
		return []string{fmt.Sprintf("Service %s/%s selects %s, and no pod has those labels", namespace, name, selector)}
	}
	if causes := q.troubleOfAll(ctx, pods); len(causes) > 0 {
		return causes
	}
	return q.portTrouble(service, typed[corev1.Pod](pods[0]))
}

// portTrouble reports a Service none of whose ports leads to one that the pod declares.
func (q *inquiry) portTrouble(service *corev1.Service, pod *corev1.Pod) []string {
	var declared []intstr.IntOrString
	for _, container := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
		for _, port := range container.Ports {
			declared = append(declared, intstr.FromInt32(port.ContainerPort), intstr.FromString(port.Name))
		}
	}
	leadsToPod := func(port corev1.ServicePort) bool { return slices.Contains(declared, port.TargetPort) }
	if len(service.Spec.Ports) == 0 || !podutils.IsPodReady(pod) || slices.ContainsFunc(service.Spec.Ports, leadsToPod) {
		return nil
	}
	// A pod need not declare a number, so its lack counts only if the pod declares others and a request has failed.
	target := service.Spec.Ports[0].TargetPort
	if target.Type == intstr.Int && (len(declared) == 0 || q.Command == "") {
		return nil
	}
	return []string{fmt.Sprintf("Service %s/%s leads to the port %s, which Pod %s/%s does not declare",
		service.Namespace, service.Name, target.String(), pod.Namespace, pod.Name)}
}

// stubs names the stub images beneath objects that a script or an operator may have needed to be real.
func (q *inquiry) stubs(ctx context.Context, objects []kube.Stored) []string {
	pending := filter(objects, func(o kube.Stored) bool { return q.isOfProgram() || !isReady(o) })
	var causes []string
	seen, reported := map[types.UID]bool{}, map[string]bool{}
	for ; len(pending) > 0; pending = pending[1:] {
		object := pending[0]
		if !seen[object.GetUID()] {
			seen[object.GetUID()] = true
			pending = append(pending, q.concernedDependents(ctx, object)...)
		}
		if builtInKind(object) != "Pod" {
			continue
		}
		pod := typed[corev1.Pod](object)
		for _, status := range slices.Concat(pod.Status.ContainerStatuses, pod.Status.InitContainerStatuses) {
			if status.ImageID == imageset.StubID && !reported[status.Image] {
				reported[status.Image] = true
				name := kube.Describe(object.Unstructured)
				causes = append(causes, fmt.Sprintf("the image %s of %s is a stub, which runs nothing", status.Image, name))
			}
		}
	}
	return causes
}
