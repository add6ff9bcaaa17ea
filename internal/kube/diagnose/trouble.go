package diagnose

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/kubectl/pkg/util/podutils"

	"github.com/seatrial/seatrial/internal/kube"
)

// PodProblem says in one sentence what is wrong with a pod, or nothing. It also
// names the container whose log would tell more.
func PodProblem(pod *corev1.Pod, events []corev1.Event) (sentence, container string) {
	if pod.DeletionTimestamp != nil || pod.Status.Phase == corev1.PodSucceeded || podutils.IsPodReady(pod) {
		return "", ""
	}
	for _, condition := range pod.Status.Conditions {
		if condition.Type == corev1.PodScheduled && condition.Status == corev1.ConditionFalse {
			return "cannot be scheduled: " + condition.Message, ""
		}
	}
	for _, status := range statuses(pod) {
		waiting, ended := status.State.Waiting, cmp.Or(status.State.Terminated, status.LastTerminationState.Terminated)
		switch {
		case status.Ready:
		case waiting != nil && slices.Contains(imageReasons, waiting.Reason):
			// A back-off's own message does not say why the pull failed.
			return fmt.Sprintf("cannot pull the image %s: %s", status.Image, cmp.Or(lastWarning(pod, events, "Failed to pull"), waiting.Message)), ""
		case waiting != nil && strings.HasSuffix(waiting.Reason, "Error"):
			return fmt.Sprintf("cannot start the container %s: %s", status.Name, waiting.Message), ""
		case ended != nil && (ended.ExitCode != 0 || waiting != nil):
			return fmt.Sprintf("has a container %s that %s; restarts: %d", status.Name, DescribeExit(ended), status.RestartCount), status.Name
		}
	}
	switch warning := lastWarning(pod, events, ""); {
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

// lastWarning takes events in the order of time.
func lastWarning(pod *corev1.Pod, events []corev1.Event, prefix string) string {
	for _, event := range slices.Backward(events) {
		if event.InvolvedObject.UID == pod.UID && event.Type == corev1.EventTypeWarning && event.Reason != "FailedScheduling" && strings.HasPrefix(event.Message, prefix) {
			return event.Message
		}
	}
	return ""
}

// Log returns what a container wrote, or nothing if that cannot be read.
func Log(ctx context.Context, client *kube.Client, pod *corev1.Pod, options corev1.PodLogOptions) string {
	text, err := client.Typed.CoreV1().Pods(pod.Namespace).GetLogs(pod.Name, &options).DoRaw(ctx)
	if err != nil || bytes.HasPrefix(text, []byte("unable to retrieve container logs")) {
		return ""
	}
	return string(text)
}

// LastLines returns the end of a log.
func LastLines(log string, count int) []string {
	if log = strings.TrimSpace(log); log == "" {
		return nil
	}
	lines := strings.Split(log, "\n")
	return lines[max(0, len(lines)-count):]
}

var goCrash = regexp.MustCompile(`(?m)^(panic|fatal error): `)

// Excerpt returns the end of a log or, if a Go program crashed in it, the start of
// that report, whose stacks would push the reason out.
func Excerpt(log string, count int) []string {
	crashes := goCrash.FindAllStringIndex(log, -1)
	if len(crashes) == 0 {
		return LastLines(log, count)
	}
	lines := slices.DeleteFunc(strings.Split(log[crashes[len(crashes)-1][0]:], "\n"), func(line string) bool { return line == "" })
	return lines[:min(len(lines), count)]
}

// LogExcerpt returns an Excerpt of a container's log, or of its log before a restart.
func LogExcerpt(ctx context.Context, client *kube.Client, pod *corev1.Pod, container string, previous bool, count int) []string {
	const searchedLines = 2000
	return Excerpt(Log(ctx, client, pod, corev1.PodLogOptions{Container: container, Previous: previous, TailLines: new(int64(searchedLines))}), count)
}
