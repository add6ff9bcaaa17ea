package evidence

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	auditv1 "k8s.io/apiserver/pkg/apis/audit/v1"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"

	"github.com/seatrial/seatrial/internal/api/journal"
	"github.com/seatrial/seatrial/internal/check/rbac"
	"github.com/seatrial/seatrial/internal/kube"
)

// informerRetry bounds how long a refused informer waits before it asks again, which may be longer than the test.
// An older refusal is of a request that its sender did without.
const informerRetry = 90 * time.Second

// forbiddenMessage is the API server's wording, in which a log may have escaped the quotes.
var forbiddenMessage = regexp.MustCompile(
	`User \\*"([^"\\]+)\\*" cannot (\w+) resource \\*"([^"\\]+)\\*" in API group \\*"([^"\\]*)\\*"(?: in the namespace \\*"([^"\\]+))?`)

// refusal is a request that the API server turned down.
type refusal struct {
	user, verb, resource, group, namespace string
	// name is empty if the request had none, or if only a log line tells of it.
	name string
	// first and time are when it was first and last made.
	first, time time.Time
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
		if _, _, isAccount := r.account(); isAccount && r.isOfEvent() && !missesEvent(text) {
			continue // The text has an operator's log in it.
		}
		if !slices.Contains(causes, r.String()) && len(causes) < maxCauses {
			causes = append(causes, r.String())
		}
	}
	return causes
}

// withRemedy replaces a cause that quotes a forbidden request by the rule that would allow it, or by nothing if it is allowed by now.
func (q *inquiry) withRemedy(ctx context.Context, cause string) []string {
	if forbiddenMessage.MatchString(cause) {
		return q.quotedRefusals(ctx, cause)
	}
	if reason := ownerRefusalIn(cause); reason != "" {
		return []string{withDetails(cause, q.ownerRemedy(ctx, cause, reason))}
	}
	return []string{cause}
}

// quotedRefusals explains the requests that text quotes as forbidden, if they still are.
func (q *inquiry) quotedRefusals(ctx context.Context, text string) []string {
	var causes []string
	for _, quoted := range forbiddenMessage.FindAllString(text, -1) {
		if r, _ := parseRefusal(quoted); !r.isOfEvent() && !q.isAllowed(ctx, r.user, r.permission()) {
			causes = append(causes, r.String())
		}
	}
	return causes
}

// refusalsOf explains the refused writes of the object that a query selects. For one that does not exist, any verb counts.
func (q *inquiry) refusalsOf(ctx context.Context, query kube.Query, exists bool) []string {
	return q.describeRefusals(ctx, func(r refusal) bool {
		resource, _, _ := strings.Cut(r.resource, "/")
		if r.group != query.Resource.Group || resource != query.Resource.Resource || r.namespace != query.Namespace {
			return false
		}
		if exists {
			return r.name == query.Name && r.verb != "create" && slices.Contains(writeVerbs, r.verb)
		}
		return r.name == "" || query.Name == "" || r.name == query.Name
	})
}

// unloggedRefusals explains the operators' refusals that no log line ties to an object. They count if they
// keep an operator from starting, or were made in the object's namespace and not logged about another object.
func (q *inquiry) unloggedRefusals(ctx context.Context, operators []*workload, object kube.Query) []string {
	var causes []string
	for _, operator := range operators {
		requests, log := q.readRequests(ctx), q.logOf(ctx, operator)
		for _, line := range log {
			if r, found := parseRefusal(line.text); found && r.blocksStart() {
				r.first, r.time = line.time, line.time
				requests.refusals = append(requests.refusals, r) // The cluster may keep no audit log.
			}
		}
		isAboutAnother := func(r refusal) bool {
			return slices.ContainsFunc(log, func(line logLine) bool { return r.isQuotedIn(line.text) && !mentions(line.text, object) })
		}
		causes = append(causes, q.describeRefusals(ctx, func(r refusal) bool {
			if r.user != operator.user || r.isOfEvent() {
				return false
			}
			if r.blocksStart() && (r.namespace == "" || r.namespace == object.Namespace || r.namespace == operator.GetNamespace()) {
				return true
			}
			return r.namespace == object.Namespace && r.namespace != "" && !isAboutAnother(r)
		})...)
	}
	return causes
}

// refusalsInCase explains an operator's refusals that belong to the failed case of a command suite.
func (q *inquiry) refusalsInCase(ctx context.Context, operator *workload) []string {
	return q.describeRefusals(ctx, func(r refusal) bool {
		if r.user != operator.user || r.isOfEvent() {
			return false
		}
		if r.namespace == "" || r.namespace == operator.GetNamespace() {
			// Unless it is new, it may be a retry for what an earlier case left behind.
			return q.Alone.Contains(r.first) || r.blocksStart() && q.wasDuringCase(r) || q.isOfCase(ctx, r)
		}
		return q.isOfCase(ctx, r)
	})
}

// isOfCase is true of a refusal in a namespace that the case wrote to while it ran alone, or that its failure names.
func (q *inquiry) isOfCase(ctx context.Context, r refusal) bool {
	if r.namespace == "" || !q.Alone.To.IsZero() && !q.wasDuringCase(r) {
		return false
	}
	wrote := func(w journal.Write) bool {
		return w.Pod == "" && !w.ByCluster() && w.Namespace == r.namespace && q.Alone.Contains(w.Time)
	}
	made := func(o kube.Stored) bool {
		return o.GetNamespace() == r.namespace && q.Alone.Contains(o.GetCreationTimestamp().Time)
	}
	return slices.Contains(word.FindAllString(q.Message, -1), r.namespace) ||
		slices.ContainsFunc(q.readRequests(ctx).writes, wrote) || slices.ContainsFunc(q.inputs(ctx), made)
}

func (q *inquiry) wasDuringCase(r refusal) bool {
	return !q.Alone.To.IsZero() && !r.first.After(q.Alone.To) && !r.time.Before(q.Alone.From)
}

// describeRefusals explains the service accounts' refusals that keep accepts, and that still hold. Users are
// left out, since tests have them refused on purpose.
func (q *inquiry) describeRefusals(ctx context.Context, keep func(refusal) bool) []string {
	var causes []string
	for _, r := range q.readRequests(ctx).refusals {
		accountNamespace, _, isAccount := r.account()
		isRecent := !r.time.Before(q.started) || r.blocksStart() && time.Since(r.time) < informerRetry
		if !isAccount || !isRecent || q.ofAnotherTest(accountNamespace) || !keep(r) || !q.isStillRefused(ctx, r) {
			continue
		}
		if reason := ownerRefusalIn(r.reason); reason != "" {
			r.reason = reason
			r.remedy = r.ownerRemedy(q.requests.usages, q.since)
		}
		causes = append(causes, r.String())
	}
	slices.Sort(causes)
	return slices.Compact(causes)
}

// isStillRefused asks RBAC again. Admission cannot be asked, so its refusal holds until such a write has succeeded.
func (q *inquiry) isStillRefused(ctx context.Context, r refusal) bool {
	if r.reason == "" {
		return !q.isAllowed(ctx, r.user, r.permission())
	}
	name, _, _ := strings.Cut(r.resource, "/")
	resource := schema.GroupResource{Group: r.group, Resource: name}.String()
	return !slices.ContainsFunc(q.requests.writes, func(w journal.Write) bool {
		return w.Time.After(r.time) && w.Resource == resource && w.Namespace == r.namespace && (r.name == "" || w.Name == r.name)
	})
}

// parseAuditLog returns the last of each refusal.
func parseAuditLog(log []byte) []refusal {
	var refusals []refusal
	index := map[refusal]int{}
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
		r.name = object.Name
		if _, known := index[r]; !known {
			index[r] = len(refusals)
			refusals = append(refusals, r)
			refusals[index[r]].first = record.StageTimestamp.Time
		}
		refusals[index[r]].time = record.StageTimestamp.Time
	}
	return refusals
}

// blocksStart is true of an informer's request and of a leader election's, without which an operator reconciles nothing.
func (r refusal) blocksStart() bool {
	return r.reason == "" && (slices.Contains(readVerbs, r.verb) || r.group == coordinationv1.GroupName)
}

func (r refusal) isQuotedIn(line string) bool {
	if r.reason != "" {
		return strings.Contains(errorIn(line), r.reason)
	}
	quoted, found := parseRefusal(line)
	return found && quoted.String() == r.String()
}

func (r refusal) permission() journal.Permission {
	return journal.Permission{Verb: r.verb, Group: r.group, Resource: r.resource, Namespace: r.namespace, Name: r.name}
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
