package evidence

import (
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/seatrial/seatrial/internal/kube"
)

// troubleOfAll names one pod of each controller, since replicas mostly fail alike.
func (q *inquiry) troubleOfAll(ctx context.Context, objects []kube.Stored) []string {
	var causes []string
	reported := map[types.UID]bool{}
	for _, object := range objects {
		group := object.GetUID()
		if controller := metav1.GetControllerOf(object); controller != nil && builtInKind(object) == "Pod" {
			group = controller.UID
		}
		if !reported[group] {
			found := q.trouble(ctx, object)
			causes, reported[group] = append(causes, found...), len(found) > 0
		}
	}
	return causes
}

// trouble says what keeps an object from being ready, or from going. Where something that it
// depends on has trouble, the object's own complaints are symptoms, and are left out.
func (q *inquiry) trouble(ctx context.Context, object kube.Stored) []string {
	if _, examined := q.troubles[object.GetUID()]; !examined {
		q.troubles[object.GetUID()] = nil
		q.troubles[object.GetUID()] = q.examine(ctx, object)
	}
	return q.troubles[object.GetUID()]
}

func (q *inquiry) examine(ctx context.Context, object kube.Stored) []string {
	if object.GetDeletionTimestamp() != nil {
		return q.deletionTrouble(ctx, object)
	}
	switch builtInKind(object) {
	case "":
		return q.reconciliation(ctx, object, q.troubleOfAll(ctx, q.prerequisitesOf(ctx, object)))
	case "Pod":
		return q.podTrouble(ctx, object)
	case "PersistentVolumeClaim":
		return q.claimTrouble(ctx, object)
	case "Endpoints":
		return q.backendTrouble(ctx, object.GetNamespace(), object.GetName())
	case "EndpointSlice":
		return q.backendTrouble(ctx, object.GetNamespace(), object.GetLabels()[discoveryv1.LabelServiceName])
	case "Service":
		// A Service's pods matter to a request, and not to the Service's own fields.
		if q.isOfProgram() {
			return q.backendTrouble(ctx, object.GetNamespace(), object.GetName())
		}
		return q.warning(ctx, object)
	}
	if causes := q.troubleOfAll(ctx, q.prerequisitesOf(ctx, object)); len(causes) > 0 {
		return causes
	}
	return q.builtInsComplaint(ctx, object)
}

// prerequisitesOf returns the dependents and references that an object may still be waiting for.
func (q *inquiry) prerequisitesOf(ctx context.Context, object kube.Stored) []kube.Stored {
	related := q.concernedDependents(ctx, object)
	if isCustom(object) && !isReady(object) {
		related = append(related, q.referencesOf(ctx, object)...)
	}
	if builtInKind(object) == "CronJob" && len(related) > 0 {
		latest := slices.MaxFunc(related, func(a, b kube.Stored) int {
			return a.GetCreationTimestamp().Compare(b.GetCreationTimestamp().Time)
		})
		return []kube.Stored{latest}
	}
	return unfinished(object, related)
}

// unfinished returns those of the related objects whose trouble would hold an object up.
func unfinished(object kube.Stored, related []kube.Stored) []kube.Stored {
	ready := isReady(object)
	return filter(related, func(o kube.Stored) bool {
		switch builtInKind(o) {
		case "Service", "Endpoints", "EndpointSlice":
			return false
		case "Deployment", "StatefulSet", "DaemonSet", "ReplicaSet":
			return true // Their pods may crash between moments of readiness.
		case "Pod":
			return o.GetDeletionTimestamp() == nil && (!ready || text(o, "status", "phase") != string(corev1.PodFailed))
		}
		return !ready && !isReady(o)
	})
}

func (q *inquiry) builtInsComplaint(ctx context.Context, object kube.Stored) []string {
	failed := kube.Condition(object.Unstructured, "Failed")
	if object.GetKind() == "Job" && failed.Status == metav1.ConditionTrue {
		return []string{fmt.Sprintf("%s has failed: %s: %s", kube.Describe(object.Unstructured), failed.Reason, failed.Message)}
	}
	if warning := q.warning(ctx, object); len(warning) > 0 {
		return warning
	}
	// The event may be late, or have been dropped.
	refused := kube.Condition(object.Unstructured, "ReplicaFailure")
	if object.GetKind() == "ReplicaSet" && refused.Status == metav1.ConditionTrue {
		return []string{describeWarning(object, refused.Reason, refused.Message)}
	}
	return nil
}

func (q *inquiry) claimTrouble(ctx context.Context, claim kube.Stored) []string {
	if isReady(claim) {
		return nil
	}
	if warning := q.warning(ctx, claim); len(warning) > 0 {
		return warning
	}
	// A claim may be bound only once a pod that uses it has a node.
	return q.troubleOfAll(ctx, filter(q.contentsOf(ctx, claim.GetNamespace()), func(o kube.Stored) bool {
		return builtInKind(o) == "Pod" && slices.Contains(referencesIn("spec", o.Object["spec"]), reference{"claim", claim.GetName()})
	}))
}

func (q *inquiry) deletionTrouble(ctx context.Context, object kube.Stored) []string {
	var awaited []kube.Stored
	switch {
	case builtInKind(object) == "Namespace":
		awaited = q.contentsOf(ctx, object.GetName())
	case slices.Contains(object.GetFinalizers(), metav1.FinalizerDeleteDependents):
		awaited = q.dependentsOf(ctx, object)
	}
	causes := q.troubleOfAll(ctx, filter(awaited, func(o kube.Stored) bool { return o.GetDeletionTimestamp() != nil }))
	if len(causes) > 0 || len(object.GetFinalizers()) == 0 {
		return causes
	}
	if isCustom(object) {
		causes = q.reconciliation(ctx, object, nil)
	}
	name, finalizers := kube.Describe(object.Unstructured), strings.Join(object.GetFinalizers(), ", ")
	if strings.Contains(q.Message, name) && strings.Contains(q.Message, "finalizers: "+finalizers) {
		return causes
	}
	return append(causes, fmt.Sprintf("%s is being deleted, but is held by its finalizers: %s", name, finalizers))
}

// reconciliation says why its operator has not got a custom resource ready. It takes the trouble
// that was found beneath the object, and turns to weaker evidence only for want of stronger.
func (q *inquiry) reconciliation(ctx context.Context, object kube.Stored, beneath []string) []string {
	query := queryFor(object)
	if causes := append(q.outages(ctx, query), beneath...); len(causes) > 0 {
		return causes
	}
	operators := q.operatorsOf(ctx, query)
	logged := q.loggedErrors(ctx, operators, object)
	if isReady(object) {
		return logged
	}
	if causes := append(logged, q.dropsOfOperators(ctx, operators, object, logged)...); len(causes) > 0 {
		return causes
	}
	if causes := q.warning(ctx, object); len(causes) > 0 {
		return causes
	}
	if causes := q.failedCondition(ctx, object); len(causes) > 0 {
		return causes
	}
	return q.unloggedRefusals(ctx, operators, query)
}

// troubleOfBuiltInsOperators is for an object of one of Kubernetes' kinds that has no owner.
func (q *inquiry) troubleOfBuiltInsOperators(ctx context.Context, query kube.Query) []string {
	if causes := q.outages(ctx, query); len(causes) > 0 {
		return causes
	}
	return q.unloggedRefusals(ctx, q.operatorsOf(ctx, query), query)
}
