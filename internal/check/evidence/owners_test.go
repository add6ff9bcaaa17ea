package evidence

import (
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/seatrial/seatrial/internal/api/journal"
	"github.com/seatrial/seatrial/internal/suite"
)

func TestABlockedOwnerIsFoundInALogAlone(t *testing.T) {
	const line = `ERROR Reconciler error {"namespace": "shop", "error": "configmaps \"a\" is forbidden: ` +
		`cannot set blockOwnerDeletion if an ownerReference refers to a resource you can't set finalizers on: , <nil>"}` + "\n"
	causesIn := func(namespace string) []string {
		s := &snapshot{FailureContext: suite.FailureContext{Namespace: namespace}, components: []loggedPod{operatorPod(line + line)}}
		return newCollector(t, nil).refusals(t.Context(), s)
	}
	causes := causesIn("shop")
	if len(causes) != 1 || !strings.Contains(causes[0], "Pod ops/operator") ||
		!strings.Contains(causes[0], "update on RESOURCE/finalizers") {
		t.Errorf("got %q", causes)
	}
	if causes := causesIn("another-test"); len(causes) > 0 {
		t.Errorf("another test got %q", causes)
	}
}

func TestTheJournalNamesThePermissionBehindAnOwnerRefusal(t *testing.T) {
	since := time.Unix(100, 0)
	denied := func(resource string, second int64) journal.Usage {
		permission := journal.Permission{Verb: "update", Group: "example.com", Resource: resource, Name: "owner"}
		return journal.Usage{Permission: permission, User: operatorAccount, Denied: true, Last: time.Unix(second, 0)}
	}
	usages := []journal.Usage{denied("widgets/finalizers", 101), denied("earlier/finalizers", 99), denied("unrelated", 101)}
	c := newCollector(t, map[string]any{journal.Path: journal.Page{Permissions: usages}})
	refused := refusal{user: operatorAccount, verb: "create", resource: "pods", namespace: "shop", reason: "forbidden: " + blockedOwner}
	want := refused
	want.reason = blockedOwner
	want.remedy = `its role needs {apiGroups: ["example.com"], resources: [widgets/finalizers], verbs: [update]}`
	if got := c.explainOwnerRefusals(t.Context(), sets.New(refused), since); !got.Equal(sets.New(want)) {
		t.Errorf("got %v, want %v", got, want)
	}
}
