package evidence

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/seatrial/seatrial/internal/api/journal"
	"github.com/seatrial/seatrial/internal/check/rbac"
	"github.com/seatrial/seatrial/internal/journal/recorder"
)

// The API server's refusals of an owner reference, which do not say which permission was missing.
const (
	blockedOwner = "cannot set blockOwnerDeletion if an ownerReference refers to a resource you can't set finalizers on"
	changedOwner = "cannot set an ownerRef on a resource you can't delete"
)

// explainOwnerRefusals gives each refusal of an owner reference a remedy, from the
// permissions that the journal saw denied since the test began. It keeps the others as they are.
func (c *collector) explainOwnerRefusals(ctx context.Context, refusals sets.Set[refusal], since time.Time) sets.Set[refusal] {
	usages := sync.OnceValue(func() []journal.Usage { return c.usages(ctx) })
	explained := sets.New[refusal]()
	for r := range refusals {
		for _, reason := range []string{changedOwner, blockedOwner} {
			if strings.Contains(r.reason, reason) {
				r.reason = reason
				r.remedy = r.ownerRemedy(usages(), since)
			}
		}
		explained.Insert(r)
	}
	return explained
}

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

// usages asks the journal itself, since the run may not be recording. It returns none if the cluster has no journal.
func (c *collector) usages(ctx context.Context) []journal.Usage {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	records, err := recorder.Record(ctx, c.run.Client)
	if err != nil {
		return nil
	}
	usages, err := records.Permissions(ctx)
	if err != nil {
		return nil
	}
	return usages
}

// loggedBlockedOwners finds that refusal in the pods' logs, for a cluster whose audit log seatrial cannot read.
func (s *snapshot) loggedBlockedOwners() []string {
	var causes []string
	for _, pod := range slices.Concat(s.components, s.pods) {
		for line := range pod.lines() {
			if strings.Contains(line, blockedOwner) && strings.Contains(line, s.Namespace) {
				headline := fmt.Sprintf("Pod %s/%s was refused: %s", pod.Namespace, pod.Name, blockedOwner)
				const remedy = "its role needs the verb update on RESOURCE/finalizers, for the resource of the owner"
				causes = append(causes, withDetails(headline, remedy))
				break
			}
		}
	}
	return causes
}
