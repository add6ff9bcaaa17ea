package evidence

import (
	"cmp"
	"context"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"

	"github.com/seatrial/seatrial/internal/api/annotation"
	"github.com/seatrial/seatrial/internal/api/journal"
	"github.com/seatrial/seatrial/internal/kube"
	"github.com/seatrial/seatrial/internal/kube/diagnose"
)

// workload is a Deployment, a StatefulSet or a DaemonSet, any of which may be an operator.
type workload struct {
	kube.Stored
	// user is its service account's name for the API server.
	user        string
	isComponent bool
	// pods leaves out those that are being deleted.
	pods []*corev1.Pod
	// log has the pods' lines since the test began. It is read when it is first needed.
	log []logLine
}

// listWorkloads returns none if the test had moved on to another cluster, of whose operators nothing is known.
func (q *inquiry) listWorkloads(ctx context.Context) []*workload {
	if q.workloads != nil || q.Client.REST.Host != q.run.Client.REST.Host {
		return q.workloads
	}
	q.workloads = []*workload{}
	pods, err := q.Client.Typed.CoreV1().Pods("").List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil
	}
	for _, resource := range []string{"deployments", "statefulsets", "daemonsets"} {
		objects, _ := q.selected(ctx, kube.Query{Resource: appsv1.SchemeGroupVersion.WithResource(resource)})
		for _, object := range objects {
			if !q.ofAnotherTest(object.GetNamespace()) {
				q.workloads = append(q.workloads, newWorkload(object, pods.Items))
			}
		}
	}
	return q.workloads
}

func newWorkload(object kube.Stored, pods []corev1.Pod) *workload {
	account := cmp.Or(text(object, "spec", "template", "spec", "serviceAccountName"), "default")
	w := &workload{
		Stored:      object,
		user:        serviceaccount.MakeUsername(object.GetNamespace(), account),
		isComponent: text(object, "spec", "template", "metadata", "annotations", annotation.Revision) != "",
	}
	for i := range pods {
		if pod := &pods[i]; pod.Namespace == object.GetNamespace() && pod.DeletionTimestamp == nil && diagnose.Controls(object, pod) {
			w.pods = append(w.pods, pod)
		}
	}
	return w
}

// operatorsOf returns the workloads that reconcile the objects which a query selects. It goes by what they have asked
// of the API server. For one that has not got that far, and on a cluster with no journal, it goes by their roles.
func (q *inquiry) operatorsOf(ctx context.Context, query kube.Query) []*workload {
	all := q.listWorkloads(ctx)
	if !isCustomGroup(query.Resource.Group) {
		return filter(all, func(w *workload) bool { return q.managesBuiltIn(ctx, w, query) })
	}
	watchers := filter(all, func(w *workload) bool { return q.watches(ctx, w, query) })
	// Many operators watch and write the resources of others, but only a resource's own writes its status.
	status := query.Resource.Resource + "/status"
	found := filter(watchers, func(w *workload) bool { return q.asked(ctx, w, query, status, writeVerbs) })
	if len(found) > 0 || query.Resource.Group == certManagerGroup {
		return found
	}
	components := filter(all, func(w *workload) bool { return w.isComponent })
	// Those that may do anything, such as cluster-admin, show nothing by being allowed.
	isMeantToWriteStatus := func(w *workload) bool { return q.mayWrite(ctx, w, query, status) && !q.mayWrite(ctx, w, anything, "*") }
	if found := filter(watchers, isMeantToWriteStatus); len(found) > 0 {
		return found
	}
	// The rest are guesses, which count only if they single one out.
	for _, guess := range [][]*workload{filter(components, isMeantToWriteStatus), watchers} {
		if len(guess) == 1 {
			return guess
		}
	}
	if len(components) == 1 && q.mayWrite(ctx, components[0], query, status) {
		return components
	}
	return nil
}

// managesBuiltIn is true of a workload that has written the very object, and of one that has no
// custom resource and watches and writes the kind. Any other operator touches only what it owns.
func (q *inquiry) managesBuiltIn(ctx context.Context, w *workload, query kube.Query) bool {
	usages := filter(q.readRequests(ctx).usages, func(u journal.Usage) bool { return u.User == w.user && u.Resource != "" })
	writes := filter(usages, func(u journal.Usage) bool {
		resource, _, _ := strings.Cut(u.Resource, "/")
		return slices.Contains(writeVerbs, u.Verb) && u.Group == query.Resource.Group && resource == query.Resource.Resource
	})
	if len(writes) == 0 || !q.watches(ctx, w, query) {
		return false
	}
	wroteIt := func(u journal.Usage) bool {
		return u.Name != "" && u.Name == query.Name && u.Namespace == query.Namespace
	}
	isOfCustomResource := func(u journal.Usage) bool { return isCustomGroup(u.Group) }
	return slices.ContainsFunc(writes, wroteIt) || !slices.ContainsFunc(usages, isOfCustomResource)
}

// watches also counts an attempt that was denied.
func (q *inquiry) watches(ctx context.Context, w *workload, query kube.Query) bool {
	if !q.asked(ctx, w, query, query.Resource.Resource, readVerbs) {
		return false
	}
	if !q.sharesAccount(w) {
		return true
	}
	for pod, activity := range q.readRequests(ctx).pods {
		if q.workloadOf(pod) == w && slices.Contains(activity.Reads, query.Resource.GroupResource().String()) {
			return true
		}
	}
	return false
}

func (q *inquiry) sharesAccount(w *workload) bool {
	return slices.ContainsFunc(q.workloads, func(other *workload) bool { return other != w && other.user == w.user })
}

// workloadOf goes by a pod's NAMESPACE/NAME, since the pod may be gone.
func (q *inquiry) workloadOf(pod string) *workload {
	var found *workload
	for _, w := range q.workloads {
		if strings.HasPrefix(pod, w.GetNamespace()+"/"+w.GetName()+"-") && (found == nil || len(w.GetName()) > len(found.GetName())) {
			found = w
		}
	}
	return found
}
