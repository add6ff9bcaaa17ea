package evidence

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/seatrial/seatrial/internal/check/rbac"
	"github.com/seatrial/seatrial/internal/journal"
)

// The API server's refusals of an owner reference, which do not say what right was lacking.
const (
	blockedOwner = "cannot set blockOwnerDeletion if an ownerReference refers to a resource you can't set finalizers on"
	changedOwner = "cannot set an ownerRef on a resource you can't delete"
)

// findRightsWithin rewrites refusals of owner references, with the rights that
// the journal saw denied within those requests.
func (c *Collector) findRightsWithin(ctx context.Context, refusals map[refusal]bool, since time.Time) {
	var usages []journal.Usage
	for _, r := range slices.Collect(maps.Keys(refusals)) {
		reason, needed := blockedOwner, func(right journal.Right) bool { return strings.HasSuffix(right.Resource, "/finalizers") }
		if strings.Contains(r.reason, changedOwner) {
			reason, needed = changedOwner, func(right journal.Right) bool { return right.Verb == "delete" && right.Resource == r.resource }
		}
		if !strings.Contains(r.reason, reason) {
			continue
		}
		if usages == nil {
			usages = c.usages(ctx)
		}
		var remedies []string
		for _, usage := range usages {
			// An owner may be cluster-wide.
			here := usage.Namespace == r.namespace || usage.Namespace == ""
			if usage.Denied && usage.User == r.user && here && !usage.Last.Before(since) && needed(usage.Right) {
				usage.Name = ""
				remedies = append(remedies, rbac.Remedy(usage.Right))
			}
		}
		delete(refusals, r)
		r.reason, r.remedy = reason, strings.Join(slices.Compact(slices.Sorted(slices.Values(remedies))), "\n  ")
		refusals[r] = true
	}
}

func (c *Collector) usages(ctx context.Context) []journal.Usage {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	recorder, err := journal.Record(ctx, c.Client)
	if err != nil {
		return nil
	}
	page, _ := recorder.Sync(ctx, "rights")
	return page.Rights
}

// loggedBlockedOwners serves on a cluster with no audit log of ours.
func (s *snapshot) loggedBlockedOwners() (causes []string) {
	for _, pod := range slices.Concat(s.components, s.pods) {
		for line := range pod.lines() {
			if strings.Contains(line, blockedOwner) && strings.Contains(line, s.Namespace) {
				causes = append(causes, withDetails(fmt.Sprintf("Pod %s/%s was refused: %s", pod.Namespace, pod.Name, blockedOwner),
					[]string{"its role needs the verb update on RESOURCE/finalizers, for the resource of the owner"}))
				break
			}
		}
	}
	return causes
}
