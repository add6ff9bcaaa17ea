package evidence

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/kube"
	"github.com/seatrial/seatrial/internal/kube/diagnose"
)

const (
	maxCauses     = 4
	shownLogLines = 5
	maxLineLength = 400
)

var webhookFailure = regexp.MustCompile(`failed calling webhook \\*"([^"\\]+).*?https://([a-z0-9-]+)\.([a-z0-9-]+)\.svc`)

// inquiry searches for the causes of one failure. It starts at the failing objects, and follows only
// ownership, references and the operators that reconcile them, so it never meets unrelated trouble.
type inquiry struct {
	*snapshot
	run *check.Run
	// troubles has the answer for each object that has been examined, which also ends cycles.
	troubles map[types.UID][]string
	// The rest is read when it is first needed.
	requests  *requests
	workloads []*workload
}

// causes returns the likely causes of the failure, with the most likely first.
func (c *collector) causes(ctx context.Context, s *snapshot) []string {
	q := &inquiry{snapshot: s, run: c.run, troubles: map[types.UID][]string{}}
	found := explainForbidden(s.Message)
	if !s.Refused {
		found = append(found, q.refusedEvents(ctx)...)
		found = append(found, q.search(ctx)...)
	}
	found = append(found, q.unreachableWebhook(ctx, found)...)
	var causes []string
	for _, cause := range found {
		cause = shortenLines(c.run.Secrets.Mask(cause))
		if !slices.Contains(causes, cause) && len(causes) < maxCauses {
			causes = append(causes, cause)
		}
	}
	return causes
}

func (q *inquiry) search(ctx context.Context) []string {
	if q.Subject.Resource.Empty() {
		if named := q.namedObjects(); len(named) > 0 {
			return q.explainPresent(ctx, named)
		}
		return q.explainWithoutObject(ctx)
	}
	failing, err := q.failingObjects(ctx)
	switch {
	case err != nil:
		return nil
	case len(failing) > 0:
		return q.explainPresent(ctx, failing)
	}
	return q.explainAbsent(ctx)
}

// explainPresent turns to stubs only if nothing else is wrong.
func (q *inquiry) explainPresent(ctx context.Context, objects []kube.Stored) []string {
	if causes := q.troubleAround(ctx, objects); len(causes) > 0 || !q.concernsContainers() {
		return causes
	}
	return q.stubs(ctx, objects)
}

// troubleAround looks at the objects and beneath them, and failing that, at whoever writes them.
func (q *inquiry) troubleAround(ctx context.Context, objects []kube.Stored) []string {
	var causes []string
	if q.concernsStatus() {
		causes = q.troubleOfAll(ctx, objects)
	}
	if len(causes) > 0 {
		return causes
	}
	for _, object := range objects {
		causes = append(causes, q.troubleOfWriters(ctx, object)...)
	}
	return causes
}

func (q *inquiry) troubleOfWriters(ctx context.Context, object kube.Stored) []string {
	if refused := q.refusalsOf(ctx, queryFor(object), true); len(refused) > 0 {
		return refused
	}
	if isCustom(object) && !q.concernsStatus() {
		// Operators set defaults, labels and finalizers.
		if causes := q.reconciliation(ctx, object, nil); len(causes) > 0 {
			return causes
		}
	}
	owners := q.ownersOf(ctx, object)
	for _, owner := range owners {
		if !isCustom(owner) {
			continue
		}
		if causes := q.reconciliation(ctx, owner, nil); len(causes) > 0 {
			return causes
		}
	}
	if len(owners) > 0 || isCustom(object) {
		return nil
	}
	return q.troubleOfBuiltInsOperators(ctx, queryFor(object))
}

// explainAbsent has no owner reference to follow, so it asks what was to make the object.
func (q *inquiry) explainAbsent(ctx context.Context) []string {
	causes := q.refusalsOf(ctx, q.Subject, false)
	if makers := q.makersOf(ctx, q.Subject); len(makers) > 0 {
		return append(causes, q.troubleAround(ctx, makers)...)
	}
	inputs := q.inputs(ctx)
	owners := likelyOwners(q.Subject, inputs)
	switch {
	case len(inputs) == 0:
		return append(causes, q.troubleOfBuiltInsOperators(ctx, q.Subject)...)
	case len(causes) > 0:
		return causes
	case len(owners) == 0:
		return q.explainWithoutObject(ctx)
	}
	for _, owner := range owners {
		causes = append(causes, q.troubleOfMaking(ctx, owner)...)
	}
	return causes
}

// troubleOfMaking says why an operator may not have made an object for its owner. It may be waiting for
// what the owner's spec names, but nothing shows that it waits for the others that it has made.
func (q *inquiry) troubleOfMaking(ctx context.Context, owner kube.Stored) []string {
	switch {
	case owner.GetDeletionTimestamp() != nil:
		return q.trouble(ctx, owner)
	case isReady(owner):
		return q.reconciliation(ctx, owner, nil)
	}
	awaited := filter(q.referencesOf(ctx, owner), func(o kube.Stored) bool { return !isOwnedBy(o, owner) })
	return q.reconciliation(ctx, owner, q.troubleOfAll(ctx, unfinished(owner, awaited)))
}

// explainWithoutObject gives only the causes that would fail any test of the custom resources that this one used.
func (q *inquiry) explainWithoutObject(ctx context.Context) []string {
	var causes []string
	for _, used := range q.usedCustomResources(ctx) {
		causes = append(causes, q.outages(ctx, used)...)
		if q.Namespace != "" {
			continue
		}
		for _, operator := range q.operatorsOf(ctx, used) {
			causes = append(causes, q.refusalsInCase(ctx, operator)...)
		}
	}
	return causes
}

// unreachableWebhook looks into the Service of a webhook that the failure, or another cause, could not call.
func (q *inquiry) unreachableWebhook(ctx context.Context, otherCauses []string) []string {
	parts := webhookFailure.FindStringSubmatch(q.Message + "\n" + strings.Join(otherCauses, "\n"))
	if parts == nil {
		return nil
	}
	webhook, service, namespace := parts[1], parts[2], parts[3]
	headline := fmt.Sprintf("the webhook %s does not answer", webhook)
	return []string{withDetails(headline, diagnose.Service(ctx, q.Client, namespace, service)...)}
}

func withDetails(headline string, details ...string) string {
	return strings.Join(append([]string{headline}, details...), "\n  ")
}

func shortenLines(text string) string {
	lines := strings.Split(strings.TrimSpace(text), "\n")
	for i, line := range lines {
		if short := fmt.Sprintf("%.*s", maxLineLength, line); short != line {
			lines[i] = short + "…"
		}
	}
	return strings.Join(lines, "\n")
}
