package evidence

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/seatrial/seatrial/internal/kube"
	"github.com/seatrial/seatrial/internal/kube/diagnose"
)

var (
	// errorLevel matches the level in the formats of zap, klog, logrus, slog, and of Python's and Java's loggers.
	errorLevel = regexp.MustCompile(`\b(ERROR|SEVERE|FATAL)\b|(?i:\b(level|severity)"?[=:] ?"?(error|fatal|panic))|^E\d{4} `)
	errorField = regexp.MustCompile(`\b(?:error|err)"?[=:] ?("(?:[^"\\]|\\.)*")`)
)

type logLine struct {
	time time.Time
	text string
}

// logOf returns the lines that an operator's pods have written since the test began.
func (q *inquiry) logOf(ctx context.Context, operator *workload) []logLine {
	if operator.log != nil {
		return operator.log
	}
	operator.log = []logLine{}
	for _, pod := range operator.pods {
		for _, container := range pod.Spec.Containers {
			options := corev1.PodLogOptions{
				Container: container.Name, Timestamps: true, TailLines: new(int64(maxLogLines)), SinceTime: &metav1.Time{Time: q.since},
			}
			for line := range strings.Lines(diagnose.Log(ctx, q.Client, pod, options)) {
				stamp, text, _ := strings.Cut(line, " ")
				if at, err := time.Parse(time.RFC3339Nano, stamp); err == nil {
					operator.log = append(operator.log, logLine{time: at, text: strings.TrimSpace(text)})
				}
			}
		}
	}
	slices.SortStableFunc(operator.log, func(a, b logLine) int { return a.time.Compare(b.time) })
	return operator.log
}

// loggedErrors returns each operator's last error about an object, unless it has cleared.
func (q *inquiry) loggedErrors(ctx context.Context, operators []*workload, object kube.Stored) []string {
	var causes []string
	for _, operator := range operators {
		lines := filter(q.logOf(ctx, operator), func(line logLine) bool { return isErrorAbout(line.text, queryFor(object)) })
		if len(lines) == 0 {
			continue
		}
		last := lines[len(lines)-1]
		message := errorIn(last.text)
		first := lines[slices.IndexFunc(lines, func(line logLine) bool { return errorIn(line.text) == message })]
		if !(sightings{first: first.time, last: last.time}).stillHold(time.Now(), isReady(object), q.lastChange(ctx, object)) {
			continue
		}
		headline := fmt.Sprintf("%s logged an error about %s", kube.Describe(operator.Unstructured), kube.Describe(object.Unstructured))
		causes = append(causes, q.withRemedy(ctx, withDetails(headline, strings.Split(message, "\n")...))...)
	}
	return causes
}

func isErrorAbout(line string, object kube.Query) bool {
	return mentions(line, object) && errorLevel.MatchString(line) && !isConflict(line) && !isOfLostEvent(line)
}

// mentions wants NAMESPACE/NAME, or the name as a field's value and the namespace beside it, since a name may be any word.
func mentions(line string, object kube.Query) bool {
	if !strings.Contains(line, object.Name) || !strings.Contains(line, object.Namespace) {
		return false
	}
	line = strings.ReplaceAll(line, `\"`, `"`)
	hasField := func(value string) bool {
		return strings.Contains(line, `"`+value+`"`) || strings.Contains(line, `'`+value+`'`) || strings.Contains(line+" ", "="+value+" ")
	}
	if hasField(object.Name) && (object.Namespace == "" || hasField(object.Namespace)) {
		return true
	}
	words := word.FindAllString(line, -1)
	for i := 1; i < len(words); i++ {
		if words[i] == object.Name && words[i-1] == object.Namespace {
			return true
		}
	}
	return object.Namespace == "" && strings.Contains(line, "["+object.Name+"]")
}

// errorIn returns the error field of a structured line, which comes after much else. Of any other line it returns all.
func errorIn(line string) string {
	parts := errorField.FindStringSubmatch(line)
	if parts == nil {
		return line
	}
	message, err := strconv.Unquote(parts[1])
	if err != nil {
		return parts[1]
	}
	return message
}
