package evidence

import (
	"context"
	"regexp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/seatrial/seatrial/internal/kube"
	"github.com/seatrial/seatrial/internal/kube/diagnose"
)

// A test may well expect a NetworkPolicy to drop connections, so a drop
// is a cause only of trouble that has to do with one of its ends.

// timeOut matches what a client says of a connection that got no answer.
var timeOut = regexp.MustCompile(`(?i)timed out|i/o timeout|timeout exceeded|deadline exceeded`)

// lastDrop returns the message of a pod's latest drop during the test that keep accepts.
func (q *inquiry) lastDrop(ctx context.Context, namespace string, pod types.UID, keep func(corev1.Event) bool) []string {
	for _, event := range slices.Backward(q.eventsIn(ctx, namespace)) {
		if event.InvolvedObject.UID == pod && !lastSeen(event).Before(q.since) && keep(event) {
			return []string{event.Message}
		}
	}
	return nil
}

func isOutgoingDrop(event corev1.Event) bool { return event.Reason == diagnose.OutgoingDropped }

func isIncomingDrop(event corev1.Event) bool { return event.Reason == diagnose.IncomingDropped }

// dropsOfProgram explains a script that timed out, and that names the pod or its Service.
func (q *inquiry) dropsOfProgram(ctx context.Context, pod *corev1.Pod) []string {
	if !q.isOfProgram() || !timeOut.MatchString(q.Message) {
		return nil
	}
	return q.lastDrop(ctx, pod.Namespace, pod.UID, func(event corev1.Event) bool { return isOutgoingDrop(event) || isIncomingDrop(event) })
}

// dropsOfOperators returns the operators' dropped connections that may have held an object up: those to
// its namespace, or any if the errors that they logged about it are time-outs.
func (q *inquiry) dropsOfOperators(ctx context.Context, operators []*workload, object kube.Stored, logged []string) []string {
	isTied := func(outgoing corev1.Event) bool {
		isOtherEnd := func(event corev1.Event) bool { return isIncomingDrop(event) && event.Message == outgoing.Message }
		return isOutgoingDrop(outgoing) && (slices.ContainsFunc(logged, timeOut.MatchString) ||
			object.GetNamespace() != "" && slices.ContainsFunc(q.eventsIn(ctx, object.GetNamespace()), isOtherEnd))
	}
	var drops []string
	for _, operator := range operators {
		for _, pod := range operator.pods {
			drops = append(drops, q.lastDrop(ctx, pod.Namespace, pod.UID, isTied)...)
		}
	}
	return drops
}
