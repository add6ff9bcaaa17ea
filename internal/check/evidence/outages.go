package evidence

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/seatrial/seatrial/internal/kube"
	"github.com/seatrial/seatrial/internal/kube/diagnose"
)

const (
	// startOfLog is how many bytes are searched for an operator's leader election.
	startOfLog = 256 << 10
	// electionRetry is the longest that a candidate is expected to wait between its looks at a lease.
	electionRetry = time.Minute
)

// client-go's lines, in their plain and their structured form.
var (
	seekingLease  = regexp.MustCompile(`(?i)attempting to acquire leader lease.*?([a-z0-9-]+/[a-z0-9.-]*[a-z0-9])`)
	acquiredLease = regexp.MustCompile(`(?i)successfully acquired lease`)
)

// outages says why the operators of some objects are reconciling nothing at all.
func (q *inquiry) outages(ctx context.Context, query kube.Query) []string {
	if query.Resource.Group == certManagerGroup && q.run.CertManagerExited(ctx) {
		return []string{"the built-in cert-manager has exited; `seatrial logs COMPONENT` shows its log, and `seatrial up` starts it again"}
	}
	var causes []string
	for _, operator := range q.operatorsOf(ctx, query) {
		outage := q.outage(ctx, operator)
		if outage == "" {
			continue
		}
		causes = append(causes, q.describeRefusals(ctx, func(r refusal) bool { return r.user == operator.user && r.blocksStart() })...)
		name := kube.Describe(operator.Unstructured)
		causes = append(causes, fmt.Sprintf("the operator of %s, %s, %s", query.Resource.Resource, name, outage))
	}
	return causes
}

// outage returns a phrase to follow the operator's name, or "" if it is at work.
func (q *inquiry) outage(ctx context.Context, operator *workload) string {
	if len(operator.pods) == 0 {
		if operator.GetKind() != "DaemonSet" && number(operator.Stored, "spec", "replicas") == 0 {
			return "is scaled to 0"
		}
		return withDetails("has no pods", q.trouble(ctx, operator.Stored)...)
	}
	problem := ""
	for _, pod := range operator.pods {
		if problem = q.podProblem(ctx, pod); problem == "" {
			return q.awaitedLease(ctx, operator)
		}
	}
	return "is down: " + problem
}

// awaitedLease returns a phrase if the operator has asked for a lease that none of its pods holds.
func (q *inquiry) awaitedLease(ctx context.Context, operator *workload) string {
	for _, key := range q.soughtLeases(ctx, operator) {
		namespace, name, _ := strings.Cut(key, "/")
		lease, err := q.Client.Typed.CoordinationV1().Leases(namespace).Get(ctx, name, metav1.GetOptions{})
		if err != nil {
			continue
		}
		holder := ptr.Deref(lease.Spec.HolderIdentity, "")
		if holder != "" && !slices.ContainsFunc(operator.pods, func(pod *corev1.Pod) bool { return kube.HoldsLease(pod, lease) }) {
			return fmt.Sprintf("is waiting for the Lease %s, which %s holds for up to %ds after each renewal",
				key, holder, ptr.Deref(lease.Spec.LeaseDurationSeconds, 0))
		}
	}
	return ""
}

// soughtLeases returns none if a pod has been elected. A holder's name need not be its pod's, so the Lease alone
// cannot tell. The journal can, except of a pod that has restarted since, for which only the log is left.
func (q *inquiry) soughtLeases(ctx context.Context, operator *workload) []string {
	requests := q.readRequests(ctx)
	if len(requests.usages) == 0 || q.sharesAccount(operator) || slices.ContainsFunc(operator.pods, hasRestarted) {
		return q.loggedLeases(ctx, operator)
	}
	if slices.ContainsFunc(operator.pods, func(pod *corev1.Pod) bool { return len(requests.pods[pod.Namespace+"/"+pod.Name].Leases) > 0 }) {
		return nil
	}
	var leases []string
	for _, u := range requests.usages {
		isElection := u.Group == coordinationv1.GroupName && u.Verb == "get" && u.Namespace != corev1.NamespaceNodeLease
		if u.User == operator.user && isElection && !u.Last.Before(q.since.Add(-electionRetry)) {
			leases = append(leases, u.Namespace+"/"+u.Name)
		}
	}
	slices.Sort(leases)
	return leases
}

func hasRestarted(pod *corev1.Pod) bool {
	return slices.ContainsFunc(pod.Status.ContainerStatuses, func(s corev1.ContainerStatus) bool { return s.RestartCount > 0 })
}

func (q *inquiry) loggedLeases(ctx context.Context, operator *workload) []string {
	var leases []string
	for _, pod := range operator.pods {
		for _, container := range pod.Spec.Containers {
			log := diagnose.Log(ctx, q.Client, pod, corev1.PodLogOptions{Container: container.Name, LimitBytes: new(int64(startOfLog))})
			if acquiredLease.MatchString(log) {
				return nil
			}
			if parts := seekingLease.FindStringSubmatch(log); parts != nil {
				leases = append(leases, parts[1])
			}
		}
	}
	return leases
}
