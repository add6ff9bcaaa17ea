package evidence

import (
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/seatrial/seatrial/internal/api/imageset"
	"github.com/seatrial/seatrial/internal/api/journal"
	"github.com/seatrial/seatrial/internal/kube"
	"github.com/seatrial/seatrial/internal/suite"
)

func TestARefusedEventExplainsOnlyAMissingEvent(t *testing.T) {
	const logged = `ERROR no luck for shop/web: User "` + operatorAccount + `" cannot create resource "events" in API group ""`
	query := func(resource string) kube.Query {
		return kube.Query{Resource: schema.GroupVersionResource{Resource: resource}, Namespace: "shop"}
	}
	for _, c := range []struct {
		failure suite.FailureContext
		want    int
	}{
		{suite.FailureContext{Subject: query("events")}, 1},
		{suite.FailureContext{Command: "kubectl get events | grep Synced"}, 1},
		{suite.FailureContext{Message: "expected an event with the reason Synced"}, 1},
		{suite.FailureContext{Subject: query("pods"), Message: "spec.event: want a, got b"}, 0},
		{suite.FailureContext{Command: "kubectl get events; false"}, 0},
		{suite.FailureContext{Message: "want 1, got 0\nFetching Kubernetes events\n" + logged}, 0},
	} {
		q := newInquiry(t, nil)
		q.Subject, q.Command, q.Message = c.failure.Subject, c.failure.Command, c.failure.Message
		for _, namespace := range []string{"shop", "other"} {
			r := refusal{user: operatorAccount, verb: "create", group: "events.k8s.io", resource: "events"}
			r.namespace, r.time = namespace, at(1)
			q.readRequests(t.Context()).refusals = append(q.readRequests(t.Context()).refusals, r)
		}
		if got := append(explainForbidden(q.Message), q.refusedEvents(t.Context())...); len(got) != c.want {
			t.Errorf("%+v: got %q", c.failure, got)
		}
	}
	if isErrorAbout(logged, kube.Query{Namespace: "shop", Name: "web"}) {
		t.Error("a refused Event counts as an error about its object")
	}
}

func TestARefusalMustBelongToTheFailedCase(t *testing.T) {
	operator := &workload{Stored: stored(t, "deployments.apps", "kind: Deployment, metadata: {namespace: ops}"), user: operatorAccount}
	for name, c := range map[string]struct {
		resource, namespace, message string
		first, last                  int64
		untimed, want                bool
	}{
		"in its namespace":              {namespace: "mine", first: 12, last: 30, want: true},
		"of an Event":                   {namespace: "mine", first: 12, last: 12, resource: "events"},
		"before it began":               {namespace: "mine", first: 2, last: 3},
		"after it ended":                {namespace: "mine", first: 22, last: 23},
		"retried for an earlier case":   {namespace: "earlier", first: 2, last: 15},
		"cluster-wide and new":          {first: 12, last: 12, want: true},
		"cluster-wide and old":          {first: 2, last: 15},
		"with no time":                  {namespace: "mine", first: 12, last: 12, untimed: true},
		"with no time, but named by it": {namespace: "mine", first: 12, last: 12, untimed: true, message: "mine/a is late", want: true},
	} {
		q := newInquiry(t, nil)
		q.Namespace, q.Message = "", c.message
		if !c.untimed {
			q.Alone = suite.Span{From: at(10), To: at(20)}
		}
		requests := q.readRequests(t.Context())
		requests.writes = []journal.Write{
			{User: "admin", Namespace: "earlier", Time: at(1)}, {User: "admin", Namespace: "mine", Time: at(11)},
		}
		requests.refusals = []refusal{
			{user: operatorAccount, verb: "create", resource: c.resource, namespace: c.namespace, first: at(c.first), time: at(c.last)},
		}
		if got := q.refusalsInCase(t.Context(), operator); (len(got) > 0) != c.want {
			t.Errorf("%s: got %q", name, got)
		}
	}
}

// withTwoJobs has a Widget whose Job "ok" runs a stub, and whose Job "gpu" has a pod that cannot be scheduled.
func withTwoJobs(t *testing.T) (*inquiry, kube.Stored) {
	object := func(resource, kind, name, owner, rest string) kube.Stored {
		return stored(t, resource,
			"kind: "+kind+", metadata: {namespace: shop, name: "+name+", uid: "+name+", ownerReferences: [{uid: "+owner+"}]}, "+rest)
	}
	q, widget := newInquiry(t, nil), object("widgets.example.com", "Widget", "a", "none", "")
	q.Subject = queryFor(widget)
	q.contents["shop"] = []kube.Stored{
		widget, object("jobs.batch", "Job", "a-ok-0", "a", ""), object("jobs.batch", "Job", "a-gpu-0", "a", ""),
		object("pods", "Pod", "a-ok-0-x", "a-ok-0",
			"status: {phase: Succeeded, containerStatuses: [{image: busybox, imageID: '"+imageset.StubID+"'}]}"),
		object("pods", "Pod", "a-gpu-0-x", "a-gpu-0",
			"status: {phase: Pending, conditions: [{type: PodScheduled, status: 'False', reason: Unschedulable}]}"),
	}
	return q, widget
}

func TestWhichDifferencesPodsAndStubsExplain(t *testing.T) {
	const pending, stub = "a-gpu-0-x cannot be scheduled", "a-ok-0-x is a stub"
	for differences, want := range map[string]string{
		"status.state: want Done, got Busy":                                  pending,
		"(status.jobs[?name=='gpu'].done | [0]): want 1, got 0":              pending,
		"(status.jobs[?name=='other'].done | [0]): want 1, got 0":            pending,
		"(status.jobs[?name=='ok'].done): want 7\n  status.state: want Done": pending,
		"(status.jobs[?name == 'ok'].done | [0]): want 7, got 1":             stub,
		"(spec.jobs[?name=='ok'].size | [0]): want 7, got 1":                 "",
		"data.status: want a, got b":                                         "",
		"spec.page: want status, got home":                                   "",
	} {
		q, widget := withTwoJobs(t)
		q.Message = "Widget shop/a   status/chainsaw-test.yaml:9\n  " + differences
		got := q.explainPresent(t.Context(), []kube.Stored{widget})
		if len(got) != min(len(want), 1) || !strings.Contains(strings.Join(got, ""), want) {
			t.Errorf("%s: got %q, want %q", differences, got, want)
		}
	}
}

func TestAStubExplainsOnlyWhatAContainerDecides(t *testing.T) {
	for problem, want := range map[string]bool{
		"status.state: want Failed, got Completed":  true,
		"(length(status.results)): want 2, got 0":   true,
		"status.observedGeneration: want 2, got 1":  false,
		"metadata.finalizers: want [a], got [b]":    false,
		"metadata.labels.status: want done, got no": false,
		"does not exist":        false,
		"matches, and must not": false,
	} {
		q, widget := withTwoJobs(t)
		q.contents["shop"] = slices.DeleteFunc(q.contents["shop"], func(o kube.Stored) bool { return o.GetName() == "a-gpu-0-x" })
		q.Message = "Widget shop/a\n  " + problem
		if got := q.explainPresent(t.Context(), []kube.Stored{widget}); (len(got) > 0) != want {
			t.Errorf("%s: got %q", problem, got)
		}
	}
}
