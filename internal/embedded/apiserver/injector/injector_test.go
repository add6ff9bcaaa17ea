package injector

import (
	"slices"
	"testing"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/seatrial/seatrial/internal/api/faults"
)

func TestAFaultActsOnceAndOnlyOnTheWriteThatItSelects(t *testing.T) {
	injector := New()
	injector.arm(faults.Fault{Type: faults.Kill, Resource: "secrets", Verb: faults.Update, Name: "a", Skip: 1})
	writes := []struct {
		actor                faults.Actor
		verb, resource, name string
	}{
		{faults.User, faults.Update, "secrets", "a"},
		{faults.Operator, faults.Create, "secrets", "a"},
		{faults.Operator, faults.Update, "configmaps", "a"},
		{faults.Operator, faults.Update, "secrets", "b"},
		{faults.Operator, faults.Update, "secrets", "a"},
		{faults.Operator, faults.Update, "secrets", "a"},
		{faults.Operator, faults.Update, "secrets", "a"},
	}
	var fired []int
	for i, write := range writes {
		r := &request{actor: write.actor, verb: write.verb, resource: write.resource, pod: "ns/pod", judged: sets.New[string]()}
		// The storage asks again when its cache was behind.
		injector.faultFor(r, write.resource, write.name)
		injector.faultFor(r, write.resource, write.name)
		if injector.fire(r) != "" {
			fired = append(fired, i)
		}
	}
	if !slices.Equal(fired, []int{5}) || !injector.fenced.Has("ns/pod") {
		t.Errorf("it fired on %v, and fenced %v", fired, injector.fenced)
	}
}

func TestOnlyAListThatFillsTheOperatorsCacheIsOld(t *testing.T) {
	injector := New()
	injector.start(faults.Session{Accounts: []string{"operator"}})
	injector.arm(faults.Fault{Type: faults.OldView, Resource: "secrets", ResourceVersion: "7"})
	operator, other := &request{account: "operator", pod: "ns/pod"}, &request{account: "other", pod: "ns/other"}
	got := []string{
		injector.oldView(other, "secrets", "0"), injector.oldView(operator, "pods", "0"), injector.oldView(nil, "secrets", "0"),
		injector.oldView(operator, "secrets", ""), injector.oldView(operator, "secrets", ""), injector.oldView(operator, "secrets", "0"),
	}
	if want := []string{"", "", "", "7", "", "7"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
