package diagnose

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/kubectl/pkg/util/podutils"
)

// NotEnforced is the reason of the embedded cluster's warnings about a setting that it ignores. They keep nothing from running.
const NotEnforced = "NotEnforced"

// minUptime is how long a container that has crashed repeatedly must run to count as recovered.
const minUptime = 10 * time.Second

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
	warning := currentWarning(pod, events)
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
			problem := describeCrash(status, ended)
			if probe := cmp.Or(lastWarning(pod, events, "Liveness probe"), lastWarning(pod, events, "Startup probe")); probe != "" {
				problem += "; " + probe
			}
			return problem, status.Name
		}
	}
	return "", ""
}

func describeCrash(status corev1.ContainerStatus, ended *corev1.ContainerStateTerminated) string {
	return fmt.Sprintf("has a container %s that %s; restarts: %d", status.Name, DescribeExit(ended), status.RestartCount)
}

// PassingProblem is PodProblem for the states that a healthy pod also passes through, and which matter only once a wait
// has run out: an init container that is still running, and a container that is running between its crashes.
func PassingProblem(pod *corev1.Pod, now time.Time) (problem, container string) {
	for _, status := range pod.Status.InitContainerStatuses {
		if status.State.Running != nil && !status.Ready && pod.Status.Phase == corev1.PodPending {
			return fmt.Sprintf("is waiting for its init container %s, which is still running", status.Name), status.Name
		}
	}
	for _, status := range pod.Status.ContainerStatuses {
		running, ended := status.State.Running, status.LastTerminationState.Terminated
		if running != nil && ended != nil && status.RestartCount+1 >= crashesInLoop && now.Sub(running.StartedAt.Time) < minUptime {
			return describeCrash(status, ended), status.Name
		}
	}
	return "", ""
}

// harmlessReasons are those of the warnings that do not hold up a pod which has a node.
var harmlessReasons = []string{"FailedScheduling", NotEnforced, IncomingDropped}

// currentWarning returns the message of the pod's latest warning, unless the pod has got further since.
func currentWarning(pod *corev1.Pod, events []corev1.Event) string {
	if pod.Status.Phase == corev1.PodRunning {
		return cmp.Or(lastWarning(pod, events, "Readiness probe"), lastWarning(pod, events, "Startup probe"))
	}
	for _, event := range slices.Backward(events) {
		switch {
		case event.InvolvedObject.UID != pod.UID || slices.Contains(harmlessReasons, event.Reason):
		case event.Type == corev1.EventTypeWarning:
			return event.Message
		case event.Reason == "Started" || slices.Contains(routineReasons, event.Reason):
			return ""
		}
	}
	return ""
}

// lastWarning returns the message of the pod's latest warning that starts with prefix.
func lastWarning(pod *corev1.Pod, events []corev1.Event, prefix string) string {
	for _, event := range slices.Backward(events) {
		if event.InvolvedObject.UID == pod.UID && event.Type == corev1.EventTypeWarning && strings.HasPrefix(event.Message, prefix) {
			return event.Message
		}
	}
	return ""
}
