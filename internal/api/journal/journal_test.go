package journal

import (
	"encoding/json"
	"fmt"
	"slices"
	"testing"
	"time"

	rbacv1 "k8s.io/api/rbac/v1"
	"pgregory.net/rapid"

	"github.com/seatrial/seatrial/internal/api/event"
)

// A cluster may have been started by an earlier release, so the names on the wire are fixed.
func TestAPageKeepsItsJSON(t *testing.T) {
	const at = `"2030-01-02T03:04:05Z"`
	const wire = `{"writes":[{"time":` + at + `,"user":"u","agent":"a","pod":"n/p","verb":"update","resource":"pods","kind":"Pod",` +
		`"namespace":"n","name":"x","generateName":"g","changes":[{"path":"p","before":"1","after":"2"}]}],"next":7,"gap":true,` +
		`"pods":{"n/p":{"reads":["pods"],"leases":["n/l"],"grew":` + at + `,"last":` + at + `}},` +
		`"rights":[{"verb":"get","group":"apps","resource":"r","namespace":"n","name":"x","url":"/u",` +
		`"user":"u","denied":true,"last":` + at + `}]}`
	var page Page
	if err := json.Unmarshal([]byte(wire), &page); err != nil {
		t.Fatal(err)
	}
	if again, err := json.Marshal(page); err != nil || string(again) != wire {
		t.Errorf("got %s and %v, want %s", again, err, wire)
	}
}

func TestWriters(t *testing.T) {
	for _, c := range []struct {
		user, agent, want string
		byCluster         bool
	}{
		{"system:serviceaccount:ops:manager", "go", "ops/manager", false},
		{"system:kube-controller-manager", "deployment-controller", "deployment-controller", true},
		{"system:node:a", "", "system:node:a", true},
		{"seatrial-admin", "kubectl", "kubectl", false},
		{"", "field-manager", "field-manager", false},
		{"alice", "kubectl", "alice", false},
	} {
		write := Write{User: c.user, Agent: c.agent}
		if write.Writer() != c.want || write.ByCluster() != c.byCluster {
			t.Errorf("%q: got %q and %v, want %q and %v", c.user, write.Writer(), write.ByCluster(), c.want, c.byCluster)
		}
	}
}

func TestATimeInAnyFormIsNoMeaningfulChange(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		form := rapid.SampledFrom([]func(time.Time) string{
			time.Time.String, func(at time.Time) string { return at.Format(time.RFC3339Nano) },
			func(at time.Time) string { return fmt.Sprint(at.Unix()) }, func(at time.Time) string { return fmt.Sprint(at.UnixNano()) },
		}).Draw(t, "form")
		at := rapid.Map(rapid.Int64Range(1.5e18, 2.5e18), func(nanos int64) string { return form(time.Unix(0, nanos).UTC()) })
		before, after := at.Draw(t, "before"), at.Draw(t, "after")
		for change, want := range map[event.Change]bool{
			{Before: "ok at " + before, After: "ok at " + after}:  false,
			{Before: "ok at " + before, After: "bad at " + after}: true,
			{After: after}: true,
		} {
			if got := IsMeaningful(change); got != want {
				t.Fatalf("%s: got %v", change, got)
			}
		}
	})
}

func TestRulesAreBrokenDown(t *testing.T) {
	got := PermissionsIn([]rbacv1.PolicyRule{
		{APIGroups: []string{"apps"}, Resources: []string{"deployments"}, ResourceNames: []string{"a"}, Verbs: []string{"get", "patch"}},
		{NonResourceURLs: []string{"/metrics"}, Verbs: []string{"get"}},
	}, "shop")
	want := []Permission{
		{Verb: "get", Group: "apps", Resource: "deployments", Namespace: "shop", Name: "a"},
		{Verb: "patch", Group: "apps", Resource: "deployments", Namespace: "shop", Name: "a"},
		{Verb: "get", Namespace: "shop", URL: "/metrics"},
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
