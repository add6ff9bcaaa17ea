package diagnose

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/kubectl/pkg/util/podutils"
)

// PodProblem says what is wrong with a pod, as a phrase to follow its name, or ""
// if nothing is. It also names the container whose log would tell more, if any.
// The events must be sorted by time.
func PodProblem(pod *corev1.Pod, events []corev1.Event) (problem, container string) {
	if pod.DeletionTimestamp != nil || pod.Status.Phase == corev1.PodSucceeded || podutils.IsPodReady(pod) {
		return "", ""
	}
	for _, condition := range pod.Status.Conditions {
		if condition.Type == corev1.PodScheduled && condition.Status == corev1.ConditionFalse {
			return "cannot be scheduled: " + condition.Message, ""
		}
	}
	if problem, container := containerProblem(pod, events); problem != "" {
		return problem, container
	}
	warning := lastWarning(pod, events, "")
	switch {
	case pod.Status.Phase == corev1.PodFailed:
		return "has failed: " + cmp.Or(pod.Status.Message, pod.Status.Reason), ""
	case warning == "":
		return "", ""
	case pod.Status.Phase == corev1.PodPending:
		return "cannot start: " + warning, ""
	default:
		return "is not ready: " + warning, ""
	}
}

// containerProblem is PodProblem for the first container that has one.
func containerProblem(pod *corev1.Pod, events []corev1.Event) (problem, container string) {
	for _, status := range statuses(pod) {
		if status.Ready {
			continue
		}
		waiting := status.State.Waiting
		ended := cmp.Or(status.State.Terminated, status.LastTerminationState.Terminated)
		switch {
		case waiting != nil && slices.Contains(imageReasons, waiting.Reason):
			// A back-off's own message does not say why the pull failed.
			cause := cmp.Or(lastWarning(pod, events, "Failed to pull"), waiting.Message)
			return fmt.Sprintf("cannot pull the image %s: %s", status.Image, cause), ""
		case waiting != nil && strings.HasSuffix(waiting.Reason, "Error"):
			return fmt.Sprintf("cannot start the container %s: %s", status.Name, waiting.Message), ""
		case ended != nil && (ended.ExitCode != 0 || waiting != nil):
			exit := DescribeExit(ended)
			return fmt.Sprintf("has a container %s that %s; restarts: %d", status.Name, exit, status.RestartCount), status.Name
		}
	}
	return "", ""
}

// lastWarning returns the message of the pod's latest warning that starts with prefix.
func lastWarning(pod *corev1.Pod, events []corev1.Event, prefix string) string {
	for _, event := range slices.Backward(events) {
		if event.InvolvedObject.UID != pod.UID || event.Type != corev1.EventTypeWarning {
			continue
		}
		if event.Reason != "FailedScheduling" && strings.HasPrefix(event.Message, prefix) {
			return event.Message
		}
	}
	return ""
}
