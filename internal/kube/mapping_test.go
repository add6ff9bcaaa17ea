package kube

import (
	"net/http"
	"slices"
	"testing"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

var example = schema.GroupVersion{Group: "example.com", Version: "v1"}

// fakeDiscovery scripts a cluster that has the core group and example.com.
func fakeDiscovery() script {
	return script{
		"GET /api":  {{body: `{"versions": ["v1"]}`}},
		"GET /apis": {{body: `{"groups": [{"name": "example.com", "versions": [{"groupVersion": "example.com/v1", "version": "v1"}]}]}`}},
		"GET /api/v1": {{body: `{"groupVersion": "v1", "resources": [
			{"name": "configmaps", "kind": "ConfigMap", "namespaced": true, "verbs": ["list", "delete"]},
			{"name": "secrets", "kind": "Secret", "namespaced": true, "verbs": ["list", "delete"]},
			{"name": "events", "kind": "Event", "namespaced": true, "verbs": ["list", "delete"]},
			{"name": "nodes", "kind": "Node", "verbs": ["list", "delete"]}]}`}},
		"GET /apis/example.com/v1": {{body: `{"groupVersion": "example.com/v1", "resources": [
			{"name": "apps", "kind": "App", "namespaced": true, "verbs": ["list", "delete"]},
			{"name": "apps/status", "kind": "App", "namespaced": true}]}`}},
	}
}

func TestMapping(t *testing.T) {
	client, server := newFakeClient(t, fakeDiscovery())
	for range 2 {
		app, err := client.Mapping(t.Context(), example.WithKind("App"))
		if err != nil || app.Resource != example.WithResource("apps") || !Namespaced(app) {
			t.Fatalf("App gives %+v, %v", app, err)
		}
	}
	if got := server.received(); !slices.Equal(got, []string{"GET /apis/example.com/v1"}) {
		t.Errorf("want one request, for that group alone; got %q", got)
	}
	node, err := client.Mapping(t.Context(), schema.GroupVersionKind{Version: "v1", Kind: "Node"})
	if err != nil || Namespaced(node) {
		t.Errorf("Node gives %+v, %v", node, err)
	}
	if got := client.KindsIn(example); !slices.Equal(got, []string{"App"}) {
		t.Errorf("the kinds are %q", got)
	}
}

func TestMappingFollowsAKindThatComesAndGoes(t *testing.T) {
	const request = "GET /apis/example.com/v1"
	absent := response{code: http.StatusNotFound}
	client, _ := newFakeClient(t, script{request: {absent, fakeDiscovery()[request][0], absent}})
	kind := example.WithKind("App")
	if _, err := client.Mapping(t.Context(), kind); !meta.IsNoMatchError(err) {
		t.Errorf("before it is installed: %v", err)
	}
	if _, err := client.Mapping(t.Context(), kind); err != nil {
		t.Errorf("once it is installed: %v", err)
	}
	if _, err := client.FreshMapping(t.Context(), kind); !meta.IsNoMatchError(err) {
		t.Errorf("once it is removed: %v", err)
	}
}

func TestAKindIsNotMissingWhileItsGroupFails(t *testing.T) {
	responses := fakeDiscovery()
	responses["GET /apis/example.com/v1"] = []response{{code: http.StatusServiceUnavailable}}
	client, _ := newFakeClient(t, responses)
	if _, err := client.FindKind(t.Context(), example.WithKind("App").GroupKind(), false); err == nil || meta.IsNoMatchError(err) {
		t.Errorf("the error is %v", err)
	}
}

func TestFindKind(t *testing.T) {
	client, _ := newFakeClient(t, fakeDiscovery())
	if _, err := client.FindKind(t.Context(), schema.GroupKind{Kind: "App"}, false); !meta.IsNoMatchError(err) {
		t.Errorf("in the core group: %v", err)
	}
	app, err := client.FindKind(t.Context(), schema.GroupKind{Kind: "App"}, true)
	if err != nil || app.Resource != example.WithResource("apps") {
		t.Errorf("in any group: %+v, %v", app, err)
	}
}

func TestContentsLeavesOutEventsAndWhatCannotBeListed(t *testing.T) {
	responses := fakeDiscovery()
	responses[listRequest] = []response{{code: http.StatusTooManyRequests}, list(configMap("a"), configMap("b"))}
	responses["GET /api/v1/namespaces/ns/secrets"] = []response{{code: http.StatusServiceUnavailable}}
	responses["GET /api/v1/namespaces/ns/events"] = []response{list(`{"apiVersion": "v1", "kind": "Event"}`)}
	responses["GET /apis/example.com/v1/namespaces/ns/apps"] = []response{list(`{"apiVersion": "example.com/v1", "kind": "App"}`)}
	client, _ := newFakeClient(t, responses)
	contents, err := client.Contents(t.Context(), "ns")
	var got []string
	for _, object := range contents {
		got = append(got, object.Resource.Resource+": "+Describe(object.Unstructured))
	}
	if want := []string{"apps: App", "configmaps: ConfigMap ns/a", "configmaps: ConfigMap ns/b"}; err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestCurrentMappingFollowsARedefinedKind(t *testing.T) {
	const request = "GET /apis/example.com/v1"
	redefined := response{body: `{"resources": [{"name": "programs", "kind": "App"}]}`}
	client, _ := newFakeClient(t, script{request: {fakeDiscovery()[request][0], redefined, {code: http.StatusNotFound}}})
	for _, want := range []string{"apps", "programs", "apps"} {
		got, err := client.CurrentMapping(t.Context(), example.WithKind("App"))
		if err != nil || got.Resource.Resource != want {
			t.Fatalf("got %+v and %v, want %s", got, err, want)
		}
	}
}
