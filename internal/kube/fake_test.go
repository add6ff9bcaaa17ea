package kube

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

const configMapsPath = "/api/v1/namespaces/ns/configmaps"

var configMaps = schema.GroupVersionResource{Version: "v1", Resource: "configmaps"}

// response is what fakeServer sends. A code of 0 stands for 200.
type response struct {
	code int
	body string
}

// script has the responses to each request, in order; the last one repeats. A request
// is written as "GET /path", with WATCH as the method of a watch. Others get 404.
type script map[string][]response

// fakeServer is an API server that follows a script.
type fakeServer struct {
	script   script
	mu       sync.Mutex
	requests []string
}

func (f *fakeServer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	request := r.Method + " " + r.URL.Path
	if r.URL.Query().Has("watch") {
		request = "WATCH " + r.URL.Path
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.requests = append(f.requests, request)
	answer := response{code: http.StatusNotFound}
	if queue := f.script[request]; len(queue) > 0 {
		answer = queue[0]
		f.script[request] = queue[min(1, len(queue)-1):]
	}
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Warning", `299 - "from the fake"`)
	if answer.code != 0 {
		w.WriteHeader(answer.code)
	}
	_, _ = io.WriteString(w, answer.body)
}

func (f *fakeServer) received() []string {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.Clone(f.requests)
}

func newFakeClient(t *testing.T, responses script) (*Client, *fakeServer) {
	t.Helper()
	fake := &fakeServer{script: responses}
	server := httptest.NewServer(fake)
	t.Cleanup(server.Close)
	const kubeconfig = "current-context: c\ncontexts: [{name: c, context: {cluster: c}}]\nclusters: [{name: c, cluster: {server: %q}}]"
	client, err := New(fmt.Appendf(nil, kubeconfig, server.URL))
	if err != nil {
		t.Fatal(err)
	}
	return client, fake
}

// configMap has its name as its UID.
func configMap(name string) string {
	return fmt.Sprintf(`{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"namespace": "ns", "name": %q, "uid": %[1]q}}`, name)
}

func list(items ...string) response {
	return response{body: `{"apiVersion": "v1", "kind": "List", "items": [` + strings.Join(items, ",") + `]}`}
}

func watchEvent(eventType, object string) string {
	return fmt.Sprintf(`{"type": %q, "object": %s}`, eventType, object)
}
