package evidence

import (
	"context"
	"os"
	"slices"

	authorizationv1 "k8s.io/api/authorization/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"
	"k8s.io/apiserver/pkg/authentication/user"

	"github.com/seatrial/seatrial/internal/api/journal"
	"github.com/seatrial/seatrial/internal/journal/recorder"
	"github.com/seatrial/seatrial/internal/kube"
)

var (
	readVerbs  = []string{"list", "watch"}
	writeVerbs = []string{"create", "update", "patch", "delete"}
	anything   = kube.Query{Resource: schema.GroupVersionResource{Group: "*"}}
)

// requests is what is known of those that the API server has handled. Only writes are known on every cluster.
type requests struct {
	usages   []journal.Usage
	pods     map[string]journal.Activity
	writes   []journal.Write
	refusals []refusal
	// allowed has the answers to the access reviews so far.
	allowed map[journal.Usage]bool
}

func (q *inquiry) readRequests(ctx context.Context) *requests {
	if q.requests != nil {
		return q.requests
	}
	q.requests = &requests{allowed: map[journal.Usage]bool{}}
	if q.Client.REST.Host != q.run.Client.REST.Host {
		return q.requests
	}
	auditLog, _ := os.ReadFile(q.run.RefusalLog) // Without it, the operators' logs still tell of most.
	q.requests.refusals = parseAuditLog(auditLog)
	_ = q.run.Recorder.Sync(ctx)
	q.requests.writes = q.run.Recorder.Writes()

	// It asks the journal itself, since the run may not be recording.
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	if records, err := recorder.Record(ctx, q.run.Client); err == nil {
		q.requests.usages, _ = records.Permissions(ctx)
		q.requests.pods, _ = records.PodActivity(ctx)
	}
	return q.requests
}

// asked reports whether a workload's account has tried one of the verbs on a resource, in the query's group and namespace.
func (q *inquiry) asked(ctx context.Context, w *workload, query kube.Query, resource string, verbs []string) bool {
	return slices.ContainsFunc(q.readRequests(ctx).usages, func(u journal.Usage) bool {
		// An operator that watches all namespaces has written in only some.
		inScope := u.Namespace == "" || u.Namespace == query.Namespace || !slices.Contains(readVerbs, u.Verb)
		return u.User == w.user && u.Group == query.Resource.Group && u.Resource == resource && slices.Contains(verbs, u.Verb) && inScope
	})
}

func (q *inquiry) mayWrite(ctx context.Context, w *workload, query kube.Query, resource string) bool {
	return slices.ContainsFunc([]string{"update", "patch"}, func(verb string) bool {
		permission := journal.Permission{Verb: verb, Group: query.Resource.Group, Resource: resource, Namespace: query.Namespace}
		return q.isAllowed(ctx, w.user, permission)
	})
}

// isAllowed asks whether a service account has a permission now. It is false if there is no answer.
func (q *inquiry) isAllowed(ctx context.Context, account string, p journal.Permission) bool {
	answers, key := q.readRequests(ctx).allowed, journal.Usage{User: account, Permission: p}
	if allowed, known := answers[key]; known {
		return allowed
	}
	namespace, _, _ := serviceaccount.SplitUsername(account)
	question := &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{
		User:   account,
		Groups: append(serviceaccount.MakeGroupNames(namespace), user.AllAuthenticated),
		ResourceAttributes: &authorizationv1.ResourceAttributes{
			Verb: p.Verb, Group: p.Group, Resource: p.Resource, Namespace: p.Namespace, Name: p.Name,
		},
	}}
	review, err := q.Client.Typed.AuthorizationV1().SubjectAccessReviews().Create(ctx, question, metav1.CreateOptions{})
	answers[key] = err == nil && review.Status.Allowed
	return answers[key]
}
