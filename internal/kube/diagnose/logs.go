package diagnose

import (
	"bytes"
	"context"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/seatrial/seatrial/internal/kube"
)

// searchedLogLines is how far back LogExcerpt looks for a crash.
const searchedLogLines = 2000

var goCrash = regexp.MustCompile(`(?m)^(panic|fatal error): `)

// Log returns a container's log, or "" if it cannot be read.
func Log(ctx context.Context, client *kube.Client, pod *corev1.Pod, options corev1.PodLogOptions) string {
	text, err := client.Typed.CoreV1().Pods(pod.Namespace).GetLogs(pod.Name, &options).DoRaw(ctx)
	if err != nil || bytes.HasPrefix(text, []byte("unable to retrieve container logs")) {
		return ""
	}
	return string(text)
}

// LastLines returns up to count lines from the end of a log.
func LastLines(log string, count int) []string {
	log = strings.TrimSpace(log)
	if log == "" {
		return nil
	}
	lines := strings.Split(log, "\n")
	return lines[max(0, len(lines)-count):]
}

// HasCrashReport reports whether a log tells of a Go program's crash.
func HasCrashReport(log string) bool { return goCrash.MatchString(log) }

// Excerpt returns up to count lines from the end of a log. If a Go program crashed,
// it returns the start of the last crash report, because the end is only stack traces.
func Excerpt(log string, count int) []string {
	crashes := goCrash.FindAllStringIndex(log, -1)
	if len(crashes) == 0 {
		return LastLines(log, count)
	}
	report := log[crashes[len(crashes)-1][0]:]
	lines := slices.DeleteFunc(strings.Split(report, "\n"), func(line string) bool { return line == "" })
	return lines[:min(len(lines), count)]
}

// LogExcerpt returns an Excerpt of a container's log or, with previous, of its log before the last restart.
func LogExcerpt(ctx context.Context, client *kube.Client, pod *corev1.Pod, container string, previous bool, count int) []string {
	options := corev1.PodLogOptions{Container: container, Previous: previous, TailLines: new(int64(searchedLogLines))}
	return Excerpt(Log(ctx, client, pod, options), count)
}
