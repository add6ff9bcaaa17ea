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

	"github.com/seatrial/seatrial/internal/api/imageset"
	"github.com/seatrial/seatrial/internal/kube"
	"github.com/seatrial/seatrial/internal/kube/diagnose"
)

const (
	maxCausesOfAKind = 3
	shownLogLines    = 5
	maxLineLength    = 400
)

var (
	webhookFailure = regexp.MustCompile(`failed calling webhook "([^"]+)".*?https://([a-z0-9-]+)\.([a-z0-9-]+)\.svc`)
	errorLine      = regexp.MustCompile(`(?i:\berror\b|\bpanic\b)|^E\d{4} `)
)

// causes returns the likely causes of the failure, with the most likely first.
func (c *collector) causes(ctx context.Context, s *snapshot) []string {
	var causes []string
	add := func(found []string) {
		causes = append(causes, found[:min(len(found), maxCausesOfAKind)]...)
	}
	add(s.podProblems(s.components, "the component's "))
	add(c.refusals(ctx, s))
	add(s.podProblems(s.pods, ""))
	add(s.warnings())
	add(s.heldByFinalizers())
	add(s.unreachableWebhook(ctx, causes))
	if len(causes) == 0 {
		add(s.loggedErrors())
	}
	add(s.stubs())
	for i, cause := range causes {
		causes[i] = shortenLines(c.run.Secrets.Mask(cause))
	}
	return causes
}

// unreachableWebhook looks into the Service of a webhook that the failure, or another cause, could not call.
func (s *snapshot) unreachableWebhook(ctx context.Context, otherCauses []string) []string {
	parts := webhookFailure.FindStringSubmatch(s.Message + "\n" + strings.Join(otherCauses, "\n"))
	if parts == nil {
		return nil
	}
	webhook, service, namespace := parts[1], parts[2], parts[3]
	headline := fmt.Sprintf("the webhook %s does not answer", webhook)
	return []string{withDetails(headline, diagnose.Service(ctx, s.Client, namespace, service)...)}
}

// podProblems names one pod of each owner, since replicas mostly fail alike.
func (s *snapshot) podProblems(pods []loggedPod, whose string) []string {
	var causes []string
	reported := map[types.UID]bool{}
	for _, pod := range pods {
		owner := pod.UID
		if controller := metav1.GetControllerOf(pod); controller != nil {
			owner = controller.UID
		}
		if problem, container := diagnose.PodProblem(pod.Pod, s.events); problem != "" && !reported[owner] {
			reported[owner] = true
			lines := diagnose.Excerpt(cmp.Or(pod.logs[container], pod.previousLogs[container]), shownLogLines)
			causes = append(causes, withDetails(fmt.Sprintf("%sPod %s/%s %s", whose, pod.Namespace, pod.Name, problem), lines...))
		}
	}
	return causes
}

// stubs names the stub images that run in the test's pods, since the test may need the real program.
func (s *snapshot) stubs() []string {
	var causes []string
	reported := map[string]bool{}
	for _, pod := range s.pods {
		for _, status := range slices.Concat(pod.Status.ContainerStatuses, pod.Status.InitContainerStatuses) {
			if status.ImageID == imageset.StubID && !reported[status.Image] {
				reported[status.Image] = true
				cause := fmt.Sprintf("the image %s of Pod %s/%s is a stub, which runs nothing", status.Image, pod.Namespace, pod.Name)
				causes = append(causes, cause)
			}
		}
	}
	return causes
}

// warnings returns the latest Warning event of each object other than a pod. That is where
// a controller reports that a webhook or a quota refuses what it creates.
func (s *snapshot) warnings() []string {
	var causes []string
	reported := map[string]bool{}
	for _, event := range slices.Backward(s.events) {
		subject := subjectOf(event)
		isRelevant := event.InvolvedObject.Kind != "Pod" && s.has(event.InvolvedObject.UID)
		if event.Type == corev1.EventTypeWarning && isRelevant && !reported[subject] {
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
		name := kube.Describe(object)
		inMessage := strings.Contains(s.Message, name) && strings.Contains(s.Message, "finalizers: "+finalizers)
		if object.GetDeletionTimestamp() != nil && finalizers != "" && !inMessage {
			causes = append(causes, fmt.Sprintf("%s is being deleted, but is held by its finalizers: %s", name, finalizers))
		}
	}
	return causes
}

// loggedErrors returns each component's last error that names the test's namespace.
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
			headline := fmt.Sprintf("the component's Pod %s/%s logged an error", pod.Namespace, pod.Name)
			causes = append(causes, withDetails(headline, last))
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

func withDetails(headline string, details ...string) string {
	return strings.Join(append([]string{headline}, details...), "\n  ")
}

func shortenLines(text string) string {
	lines := strings.Split(strings.TrimSpace(text), "\n")
	for i, line := range lines {
		if short := fmt.Sprintf("%.*s", maxLineLength, line); short != line {
			lines[i] = short + "…"
		}
	}
	return strings.Join(lines, "\n")
}
