package evidence

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"maps"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/seatrial/seatrial/internal/image"
	"github.com/seatrial/seatrial/internal/kube"
	"github.com/seatrial/seatrial/internal/kube/diagnose"
)

const (
	mostOfAKind   = 3
	shownLogLines = 5
	longestLine   = 400
)

var (
	unreachableWebhook = regexp.MustCompile(`failed calling webhook "([^"]+)".*?https://([a-z0-9-]+)\.([a-z0-9-]+)\.svc`)
	errorLine          = regexp.MustCompile(`(?i:\berror\b|\bpanic\b)|^E\d{4} `)
)

// causes puts first what is most likely to be at the root.
func (c *Collector) causes(ctx context.Context, s *snapshot) []string {
	var causes []string
	add := func(found []string) {
		found = slices.DeleteFunc(found, func(cause string) bool { return cause == "" })
		causes = append(causes, found[:min(len(found), mostOfAKind)]...)
	}
	add(s.podsInTrouble(s.components, "the component's "))
	add(c.refusals(ctx, s))
	add(s.podsInTrouble(s.pods, ""))
	add(s.warnings())
	add(s.heldByFinalizers())
	if parts := unreachableWebhook.FindStringSubmatch(s.Message + "\n" + strings.Join(causes, "\n")); parts != nil {
		add([]string{withDetails(fmt.Sprintf("the webhook %s does not answer", parts[1]), diagnose.Service(ctx, s.Client, parts[3], parts[2]))})
	}
	if len(causes) == 0 {
		add(s.loggedErrors())
	}
	add(s.stubs())
	for i, cause := range causes {
		causes[i] = shortenLines(c.Secrets.Mask(cause))
	}
	return causes
}

// podsInTrouble names one pod of each owner, since replicas mostly fail alike.
func (s *snapshot) podsInTrouble(pods []loggedPod, whose string) []string {
	var causes []string
	reported := map[types.UID]bool{}
	for _, pod := range pods {
		owner := pod.UID
		if controller := metav1.GetControllerOf(pod); controller != nil {
			owner = controller.UID
		}
		if sentence, container := diagnose.PodProblem(pod.Pod, s.events); sentence != "" && !reported[owner] {
			reported[owner] = true
			lines := diagnose.Excerpt(cmp.Or(pod.logs[container], pod.previousLogs[container]), shownLogLines)
			causes = append(causes, withDetails(fmt.Sprintf("%sPod %s/%s %s", whose, pod.Namespace, pod.Name, sentence), lines))
		}
	}
	return causes
}

// stubs names those that run in the test's pods, since the test may need the real program.
func (s *snapshot) stubs() []string {
	var causes []string
	reported := map[string]bool{}
	for _, pod := range s.pods {
		for _, status := range slices.Concat(pod.Status.ContainerStatuses, pod.Status.InitContainerStatuses) {
			if status.ImageID == image.StubID && !reported[status.Image] {
				reported[status.Image] = true
				causes = append(causes, fmt.Sprintf("the image %s of Pod %s/%s is a stub, which runs nothing", status.Image, pod.Namespace, pod.Name))
			}
		}
	}
	return causes
}

// warnings has the latest for each object but pods. A controller reports there
// that a webhook or a quota refuses what it creates.
func (s *snapshot) warnings() []string {
	var causes []string
	reported := map[string]bool{}
	for _, event := range slices.Backward(s.events) {
		subject := subjectOf(event)
		if event.Type == corev1.EventTypeWarning && event.InvolvedObject.Kind != "Pod" && s.has(event.InvolvedObject.UID) && !reported[subject] {
			reported[subject] = true
			causes = append(causes, fmt.Sprintf("%s has the warning %s: %s", subject, event.Reason, event.Message))
		}
	}
	return causes
}

func (s *snapshot) heldByFinalizers() []string {
	var causes []string
	for _, object := range s.objects {
		finalizers := strings.Join(object.GetFinalizers(), ", ")
		told := strings.Contains(s.Message, kube.Describe(object)) && strings.Contains(s.Message, "finalizers: "+finalizers)
		if object.GetDeletionTimestamp() != nil && finalizers != "" && !told {
			causes = append(causes, fmt.Sprintf("%s is being deleted, but is held by its finalizers: %s", kube.Describe(object), finalizers))
		}
	}
	return causes
}

// loggedErrors has each component's last error that names the test's namespace.
func (s *snapshot) loggedErrors() []string {
	var causes []string
	for _, pod := range s.components {
		last := ""
		for line := range pod.lines() {
			if s.Namespace != "" && strings.Contains(line, s.Namespace) && errorLine.MatchString(line) {
				last = strings.TrimSpace(line)
			}
		}
		if last != "" {
			causes = append(causes, withDetails(fmt.Sprintf("the component's Pod %s/%s logged an error", pod.Namespace, pod.Name), []string{last}))
		}
	}
	return causes
}

func (p loggedPod) lines() iter.Seq[string] {
	var all strings.Builder
	for _, container := range slices.Sorted(maps.Keys(p.logs)) {
		all.WriteString(p.previousLogs[container] + p.logs[container])
	}
	return strings.Lines(all.String())
}

func withDetails(headline string, details []string) string {
	return strings.Join(append([]string{headline}, details...), "\n  ")
}

func shortenLines(text string) string {
	lines := strings.Split(strings.TrimSpace(text), "\n")
	for i, line := range lines {
		if short := fmt.Sprintf("%.*s", longestLine, line); short != line {
			lines[i] = short + "…"
		}
	}
	return strings.Join(lines, "\n")
}
