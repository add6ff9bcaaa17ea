package evidence

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/seatrial/seatrial/internal/api/journal"
	"github.com/seatrial/seatrial/internal/kube"
	"github.com/seatrial/seatrial/internal/kube/diagnose"
)

var (
	readyConditions = []string{"Ready", "Available", "Complete", "Succeeded"}
	// failedConditions are bad when they are true.
	failedConditions = []string{"Degraded", "Failed", "Stalled", "Error", "ReconcileError"}
	readyPhases      = []string{"ready", "running", "active", "bound", "succeeded", "completed", "available", "healthy"}
)

// isReady reports whether an object's status says that all is well with its present spec.
func isReady(object kube.Stored) bool {
	if object.GetDeletionTimestamp() != nil || isOutdated(object, number(object, "status", "observedGeneration")) {
		return false
	}
	switch builtInKind(object) {
	case "Deployment", "StatefulSet", "ReplicaSet":
		return number(object, "status", "readyReplicas") >= number(object, "spec", "replicas")
	case "DaemonSet":
		return number(object, "status", "numberReady") >= number(object, "status", "desiredNumberScheduled")
	case "Service", "Ingress":
		addresses, _, _ := unstructured.NestedSlice(object.Object, "status", "loadBalancer", "ingress")
		return len(addresses) > 0
	}
	for _, name := range readyConditions {
		if condition := kube.Condition(object.Unstructured, name); condition.Status != "" {
			return condition.Status == metav1.ConditionTrue && !isOutdated(object, condition.ObservedGeneration)
		}
	}
	ready, _, _ := unstructured.NestedBool(object.Object, "status", "ready")
	return ready || slices.Contains(readyPhases, strings.ToLower(cmp.Or(text(object, "status", "phase"), text(object, "status", "state"))))
}

func isOutdated(object kube.Stored, observedGeneration int64) bool {
	return observedGeneration != 0 && observedGeneration < object.GetGeneration()
}

// failedCondition returns the condition in which an operator says what is wrong, unless the failure shows it already.
func (q *inquiry) failedCondition(ctx context.Context, object kube.Stored) []string {
	if isOutdated(object, number(object, "status", "observedGeneration")) {
		return nil
	}
	for _, name := range slices.Concat(failedConditions, readyConditions, []string{"Synced", "Reconciled"}) {
		c := kube.Condition(object.Unstructured, name)
		failed := c.Status == metav1.ConditionFalse && complaint.MatchString(c.Reason+" "+c.Message)
		if slices.Contains(failedConditions, name) {
			failed = c.Status == metav1.ConditionTrue
		}
		// Every new Certificate says that its Secret does not exist.
		isRoutine := object.Resource.Group == certManagerGroup && c.Reason == "DoesNotExist"
		if !failed || isRoutine || c.Message == "" || isOutdated(object, c.ObservedGeneration) || strings.Contains(q.Message, c.Message) {
			continue
		}
		cause := fmt.Sprintf("%s has the condition %s=%s: %s", kube.Describe(object.Unstructured), name, c.Status, c.Message)
		return q.withRemedy(ctx, cause)
	}
	return nil
}

// warning returns an object's latest event, if that is a warning which has not cleared.
func (q *inquiry) warning(ctx context.Context, object kube.Stored) []string {
	events := filter(q.eventsIn(ctx, object.GetNamespace()), func(e corev1.Event) bool {
		return e.InvolvedObject.UID == object.GetUID() && e.Reason != diagnose.NotEnforced && !isConflict(e.Message)
	})
	if len(events) == 0 || isReady(object) {
		return nil
	}
	event := events[len(events)-1]
	// An event's time is cut to the second.
	seen := sightings{first: event.CreationTimestamp.Add(time.Second), last: lastSeen(event).Truncate(time.Second).Add(time.Second)}
	if event.Type != corev1.EventTypeWarning || !seen.stillHold(time.Now(), false, q.lastChange(ctx, object)) {
		return nil
	}
	return q.withRemedy(ctx, describeWarning(object, event.Reason, event.Message))
}

func describeWarning(object kube.Stored, reason, message string) string {
	return fmt.Sprintf("%s has the warning %s: %s", kube.Describe(object.Unstructured), reason, message)
}

// isConflict recognizes the error of a write from a stale cache, which the next try puts right.
func isConflict(message string) bool {
	return strings.Contains(message, "the object has been modified") || strings.Contains(message, "Operation cannot be fulfilled")
}

// sightings are when an error about an object was first and last reported.
type sightings struct{ first, last time.Time }

// stillHold judges an error, though nothing reports that one has cleared. Controllers double
// their delay with each retry, so an error that recurs is never silent for much longer than it has lasted.
func (s sightings) stillHold(now time.Time, ready bool, lastChange time.Time) bool {
	recurs := s.last.After(s.first) && now.Sub(s.last) <= 2*s.last.Sub(s.first)
	changed := lastChange.After(s.last)
	if ready {
		return recurs && !changed
	}
	return recurs || !changed
}

// lastChange returns when an object was last written.
func (q *inquiry) lastChange(ctx context.Context, object kube.Stored) time.Time {
	times := []time.Time{object.GetCreationTimestamp().Time}
	for _, entry := range object.GetManagedFields() {
		if entry.Time != nil {
			times = append(times, entry.Time.Time)
		}
	}
	name := kube.Describe(object.Unstructured)
	for _, write := range q.readRequests(ctx).writes {
		if write.Name == object.GetName() && write.Verb == journal.Update && write.Object() == name && write.IsMeaningful() {
			times = append(times, write.Time)
		}
	}
	return slices.MaxFunc(times, time.Time.Compare)
}
