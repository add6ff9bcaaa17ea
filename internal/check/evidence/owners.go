package evidence

import (
	"context"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/seatrial/seatrial/internal/api/journal"
	"github.com/seatrial/seatrial/internal/check/rbac"
)

// The API server's refusals of an owner reference, which do not say which permission was missing.
const (
	blockedOwner = "cannot set blockOwnerDeletion if an ownerReference refers to a resource you can't set finalizers on"
	changedOwner = "cannot set an ownerRef on a resource you can't delete"
)

// ownerRefusalIn returns the one of those that text has, or "".
func ownerRefusalIn(text string) string {
	for _, reason := range []string{changedOwner, blockedOwner} {
		if strings.Contains(text, reason) {
			return reason
		}
	}
	return ""
}

// ownerRemedy is for a refusal that text quotes. Only the audit log and the journal together name the resource.
func (q *inquiry) ownerRemedy(ctx context.Context, text, reason string) string {
	requests := q.readRequests(ctx)
	for _, r := range requests.refusals {
		if r.reason == "" || !strings.Contains(text, r.reason) || q.ofAnotherTest(r.namespace) {
			continue
		}
		r.reason = reason
		if remedy := r.ownerRemedy(requests.usages, q.since); remedy != "" {
			return remedy
		}
	}
	if reason == changedOwner {
		return "its role needs the verb delete on the resource that is to be owned"
	}
	return "its role needs the verb update on RESOURCE/finalizers, for the resource of the owner"
}

// ownerRemedy names the permissions that the journal saw denied since the test began.
func (r refusal) ownerRemedy(usages []journal.Usage, since time.Time) string {
	remedies := sets.New[string]()
	for _, usage := range usages {
		// An owner may be cluster-scoped.
		inScope := usage.Namespace == r.namespace || usage.Namespace == ""
		if usage.Denied && usage.User == r.user && inScope && !usage.Last.Before(since) && r.needs(usage.Permission) {
			usage.Name = ""
			remedies.Insert(rbac.Remedy(usage.Permission))
		}
	}
	return strings.Join(sets.List(remedies), "\n  ")
}

// needs reports whether the lack of a permission can be behind this refusal of an owner reference.
func (r refusal) needs(permission journal.Permission) bool {
	if r.reason == changedOwner {
		return permission.Verb == "delete" && permission.Resource == r.resource
	}
	return strings.HasSuffix(permission.Resource, "/finalizers")
}
