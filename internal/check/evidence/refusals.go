package evidence

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"

	authorizationv1 "k8s.io/api/authorization/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	auditv1 "k8s.io/apiserver/pkg/apis/audit/v1"

	"github.com/seatrial/seatrial/internal/check/rbac"
	"github.com/seatrial/seatrial/internal/journal"
)

const accountPrefix = "system:serviceaccount:"

// lackedRight is the API server's wording, which logs may have escaped.
var lackedRight = regexp.MustCompile(`User \\*"([^"\\]+)\\*" cannot (\w+) resource \\*"([^"\\]+)\\*" in API group \\*"([^"\\]*)\\*"(?: in the namespace \\*"([^"\\]+))?`)

// refusal is a request that the API server turned down.
type refusal struct {
	user, verb, resource, group, namespace string
	// reason is empty when the account lacks the right.
	reason string
	// remedy is set for a reason that comes down to a right.
	remedy string
}

func parseRefusal(text string) (refusal, bool) {
	parts := lackedRight.FindStringSubmatch(text)
	if parts == nil {
		return refusal{}, false
	}
	return refusal{user: parts[1], verb: parts[2], resource: parts[3], group: parts[4], namespace: parts[5]}, true
}

// explainForbidden explains each request that text quotes as forbidden, with the rule that would allow it.
func explainForbidden(text string) []string {
	var causes []string
	for _, quoted := range lackedRight.FindAllString(text, -1) {
		if r, _ := parseRefusal(quoted); !slices.Contains(causes, r.String()) && len(causes) < mostOfAKind {
			causes = append(causes, r.String())
		}
	}
	return causes
}

// refusals reads the audit log, and also the pods' logs, which any cluster has.
func (c *Collector) refusals(ctx context.Context, s *snapshot) []string {
	during, before := c.auditedRefusals(s.since)
	for _, pod := range slices.Concat(s.components, s.pods) {
		for line := range pod.lines() {
			if r, found := parseRefusal(line); found {
				during[r] = true
			}
		}
	}
	// An informer that is refused asks again only after up to half a minute.
	for r := range before {
		if !during[r] && r.reason == "" && (r.verb == "list" || r.verb == "watch") && c.stillRefused(ctx, r) {
			during[r] = true
		}
	}
	c.findRightsWithin(ctx, during, s.since)
	var causes []string
	quoted := explainForbidden(s.Message)
	for r := range during {
		// Tests have their users refused on purpose, and a command's cases cannot be told apart.
		if (len(quoted) > 0 || s.Namespace == "") && !strings.HasPrefix(r.user, accountPrefix) || slices.Contains(quoted, r.String()) {
			continue
		}
		home, _, _ := strings.Cut(strings.TrimPrefix(r.user, accountPrefix), ":")
		if !s.ofAnotherTest(r.namespace) && !s.ofAnotherTest(home) {
			causes = append(causes, r.String())
		}
	}
	slices.Sort(causes)
	if !slices.ContainsFunc(causes, func(cause string) bool { return strings.Contains(cause, blockedOwner) }) {
		causes = append(causes, s.loggedBlockedOwners()...)
	}
	return append(quoted, causes...)
}

func (c *Collector) auditedRefusals(since time.Time) (during, before map[refusal]bool) {
	during, before = map[refusal]bool{}, map[refusal]bool{}
	records, _ := os.ReadFile(c.RefusalLog)
	for line := range bytes.Lines(records) {
		var record auditv1.Event
		if json.Unmarshal(line, &record) != nil || record.ResponseStatus == nil || record.ObjectRef == nil {
			continue
		}
		message, object := record.ResponseStatus.Message, record.ObjectRef
		r, found := parseRefusal(message)
		switch {
		case strings.Contains(message, "because it is being terminated"):
			continue // That comes with every clean-up.
		case !found:
			r = refusal{user: record.User.Username, verb: record.Verb, resource: object.Resource, group: object.APIGroup, namespace: object.Namespace, reason: message}
		}
		if record.StageTimestamp.Time.Before(since) {
			before[r] = true
		} else {
			during[r] = true
		}
	}
	return during, before
}

func (c *Collector) stillRefused(ctx context.Context, r refusal) bool {
	home, _, _ := strings.Cut(strings.TrimPrefix(r.user, accountPrefix), ":")
	review, err := c.Client.Typed.AuthorizationV1().SubjectAccessReviews().Create(ctx, &authorizationv1.SubjectAccessReview{
		Spec: authorizationv1.SubjectAccessReviewSpec{
			User: r.user, Groups: []string{"system:authenticated", "system:serviceaccounts", "system:serviceaccounts:" + home},
			ResourceAttributes: &authorizationv1.ResourceAttributes{Verb: r.verb, Group: r.group, Resource: r.resource, Namespace: r.namespace},
		},
	}, metav1.CreateOptions{})
	if err != nil || review.Status.Allowed {
		return false
	}
	// The account may have gone with the test that made it.
	_, err = c.Client.Typed.CoreV1().ServiceAccounts(home).Get(ctx, strings.TrimPrefix(r.user, accountPrefix+home+":"), metav1.GetOptions{})
	return err == nil
}

func (r refusal) String() string {
	who, where := "the user "+r.user, "cluster-wide"
	if account, isAccount := strings.CutPrefix(r.user, accountPrefix); isAccount {
		who = "the service account " + strings.Replace(account, ":", "/", 1)
	}
	if r.namespace != "" {
		where = "in " + r.namespace
	}
	if r.reason != "" {
		return strings.TrimSpace(withDetails(fmt.Sprintf("%s was refused when it tried to %s %s %s: %s", who, r.verb, r.resource, where, r.reason), []string{r.remedy}))
	}
	return withDetails(fmt.Sprintf("%s was forbidden to %s %s %s", who, r.verb, r.resource, where),
		[]string{rbac.Remedy(journal.Right{Verb: r.verb, Group: r.group, Resource: r.resource})})
}
