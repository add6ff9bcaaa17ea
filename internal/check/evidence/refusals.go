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
	"k8s.io/apimachinery/pkg/util/sets"
	auditv1 "k8s.io/apiserver/pkg/apis/audit/v1"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"

	"github.com/seatrial/seatrial/internal/api/journal"
	"github.com/seatrial/seatrial/internal/check/rbac"
)

// forbiddenMessage is the API server's wording, in which a log may have escaped the quotes.
var forbiddenMessage = regexp.MustCompile(
	`User \\*"([^"\\]+)\\*" cannot (\w+) resource \\*"([^"\\]+)\\*" in API group \\*"([^"\\]*)\\*"(?: in the namespace \\*"([^"\\]+))?`)

// refusal is a request that the API server turned down.
type refusal struct {
	user, verb, resource, group, namespace string
	// reason is the API server's message. It is empty if RBAC denied the request.
	reason string
	// remedy is set for a reason that comes down to a missing permission.
	remedy string
}

func parseRefusal(text string) (refusal, bool) {
	parts := forbiddenMessage.FindStringSubmatch(text)
	if parts == nil {
		return refusal{}, false
	}
	return refusal{user: parts[1], verb: parts[2], resource: parts[3], group: parts[4], namespace: parts[5]}, true
}

// explainForbidden explains each request that text quotes as forbidden, with the rule that would allow it.
func explainForbidden(text string) []string {
	var causes []string
	for _, quoted := range forbiddenMessage.FindAllString(text, -1) {
		r, _ := parseRefusal(quoted)
		if !slices.Contains(causes, r.String()) && len(causes) < maxCausesOfAKind {
			causes = append(causes, r.String())
		}
	}
	return causes
}

// refusals explains those that the failure quotes, and then the others that may bear on it.
func (c *collector) refusals(ctx context.Context, s *snapshot) []string {
	quoted := explainForbidden(s.Message)
	// Tests have their users refused on purpose. So a user's refusal counts only if the failure
	// quotes none, and the test has a namespace by which to tell it from those of other tests.
	includeUsers := len(quoted) == 0 && s.Namespace != ""
	var causes []string
	for r := range c.explainOwnerRefusals(ctx, c.findRefusals(ctx, s), s.since) {
		accountNamespace, _, isAccount := r.account()
		if !isAccount && !includeUsers || slices.Contains(quoted, r.String()) {
			continue
		}
		if !s.ofAnotherTest(r.namespace) && !s.ofAnotherTest(accountNamespace) {
			causes = append(causes, r.String())
		}
	}
	slices.Sort(causes)
	if !slices.ContainsFunc(causes, func(cause string) bool { return strings.Contains(cause, blockedOwner) }) {
		causes = append(causes, s.loggedBlockedOwners()...)
	}
	return append(quoted, causes...)
}

// findRefusals reads the audit log if the cluster keeps one, and also the pods' logs.
func (c *collector) findRefusals(ctx context.Context, s *snapshot) sets.Set[refusal] {
	auditLog, _ := os.ReadFile(c.run.RefusalLog) // Without it, the pods' logs still tell of most.
	during, before := parseAuditLog(auditLog, s.since)
	for _, pod := range slices.Concat(s.components, s.pods) {
		for line := range pod.lines() {
			if r, found := parseRefusal(line); found {
				during.Insert(r)
			}
		}
	}
	// An informer that is refused waits up to half a minute before it asks again, which may be longer than the test.
	for r := range before.Difference(during) {
		if r.reason == "" && (r.verb == "list" || r.verb == "watch") && c.isStillRefused(ctx, r) {
			during.Insert(r)
		}
	}
	return during
}

// parseAuditLog returns the refusals from since on, and those before it.
func parseAuditLog(log []byte, since time.Time) (during, before sets.Set[refusal]) {
	during, before = sets.New[refusal](), sets.New[refusal]()
	for line := range bytes.Lines(log) {
		var record auditv1.Event
		if err := json.Unmarshal(line, &record); err != nil || record.ResponseStatus == nil || record.ObjectRef == nil {
			continue
		}
		message, object := record.ResponseStatus.Message, record.ObjectRef
		if strings.Contains(message, "because it is being terminated") {
			continue // That comes with every clean-up.
		}
		r, isRBAC := parseRefusal(message)
		if !isRBAC {
			r = refusal{
				user: record.User.Username, verb: record.Verb,
				resource: object.Resource, group: object.APIGroup, namespace: object.Namespace, reason: message,
			}
		}
		if record.StageTimestamp.Time.Before(since) {
			before.Insert(r)
		} else {
			during.Insert(r)
		}
	}
	return during, before
}

// isStillRefused reports whether the request was a service account's that still exists and lacks the permission.
func (c *collector) isStillRefused(ctx context.Context, r refusal) bool {
	namespace, name, isAccount := r.account()
	if !isAccount {
		return false
	}
	question := &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{
		User:               r.user,
		Groups:             append(serviceaccount.MakeGroupNames(namespace), "system:authenticated"),
		ResourceAttributes: &authorizationv1.ResourceAttributes{Verb: r.verb, Group: r.group, Resource: r.resource, Namespace: r.namespace},
	}}
	client := c.run.Client.Typed
	review, err := client.AuthorizationV1().SubjectAccessReviews().Create(ctx, question, metav1.CreateOptions{})
	if err != nil || review.Status.Allowed {
		return false
	}
	// The account may have gone with the test that made it.
	_, err = client.CoreV1().ServiceAccounts(namespace).Get(ctx, name, metav1.GetOptions{})
	return err == nil
}

// account returns the service account that made the request, if one did.
func (r refusal) account() (namespace, name string, isAccount bool) {
	namespace, name, err := serviceaccount.SplitUsername(r.user)
	return namespace, name, err == nil
}

func (r refusal) String() string {
	who := "the user " + r.user
	if account, isAccount := journal.Account(r.user); isAccount {
		who = "the service account " + account
	}
	where := "cluster-wide"
	if r.namespace != "" {
		where = "in " + r.namespace
	}
	if r.reason != "" {
		headline := fmt.Sprintf("%s was refused when it tried to %s %s %s: %s", who, r.verb, r.resource, where, r.reason)
		return strings.TrimSpace(withDetails(headline, r.remedy))
	}
	headline := fmt.Sprintf("%s was forbidden to %s %s %s", who, r.verb, r.resource, where)
	return withDetails(headline, rbac.Remedy(journal.Permission{Verb: r.verb, Group: r.group, Resource: r.resource}))
}
