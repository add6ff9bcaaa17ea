package evidence

import (
	"strings"
	"testing"

	"github.com/seatrial/seatrial/internal/api/journal"
)

const blockedCreate = `configmaps "a" is forbidden: ` + blockedOwner + ": , <nil>"

func TestALoggedOwnerRefusalGetsARemedyWithoutAJournal(t *testing.T) {
	causes := newInquiry(t, nil).withRemedy(t.Context(), blockedCreate)
	if len(causes) != 1 || !strings.Contains(causes[0], "update on RESOURCE/finalizers") {
		t.Errorf("got %q", causes)
	}
}

func TestTheJournalNamesThePermissionBehindAnOwnerRefusal(t *testing.T) {
	denied := func(resource string, second int64) journal.Usage {
		permission := journal.Permission{Verb: "update", Group: "example.com", Resource: resource, Name: "owner"}
		return journal.Usage{Permission: permission, User: operatorAccount, Denied: true, Last: at(second)}
	}
	usages := []journal.Usage{denied("widgets/finalizers", 1), denied("earlier/finalizers", -1), denied("unrelated", 1)}
	q := newInquiry(t, map[string]any{journal.Path: journal.Page{Permissions: usages}})
	refused := refusal{user: operatorAccount, verb: "create", resource: "configmaps", namespace: "shop", reason: blockedCreate}
	q.readRequests(t.Context()).refusals = []refusal{refused}
	const want = `its role needs {apiGroups: ["example.com"], resources: [widgets/finalizers], verbs: [update]}`
	if got := q.ownerRemedy(t.Context(), "Reconciler error: "+blockedCreate, blockedOwner); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
