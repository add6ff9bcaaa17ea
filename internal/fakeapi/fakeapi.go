// Package fakeapi gives unit tests a kube.Client whose requests a handler of their own answers.
package fakeapi

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/seatrial/seatrial/internal/kube"
)

// Serve starts a server on the loopback interface for the rest of the test.
func Serve(t testing.TB, handler http.HandlerFunc) *kube.Client {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	const kubeconfig = `{"apiVersion": "v1", "kind": "Config", "current-context": "fake",
		"contexts": [{"name": "fake", "context": {"cluster": "fake"}}], "clusters": [{"name": "fake", "cluster": {"server": %q}}]}`
	client, err := kube.New(fmt.Appendf(nil, kubeconfig, server.URL))
	if err != nil {
		t.Fatal(err)
	}
	return client
}

// Static answers each path with its value as JSON, and any other with 404. A watch stays open and silent.
func Static(responses map[string]any) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		response, found := responses[r.URL.Path]
		switch {
		case !found:
			http.NotFound(w, r)
		case r.URL.Query().Has("watch"):
			<-r.Context().Done()
		default:
			w.Header().Set("Content-Type", "application/json")
			_ = json.NewEncoder(w).Encode(response) // The client reports a broken answer.
		}
	}
}

// List returns a list of a core kind, such as "Pod", as the API server sends it.
func List[T any](kind string, items ...T) any {
	return map[string]any{"apiVersion": "v1", "kind": kind + "List", "items": append([]T{}, items...)}
}
