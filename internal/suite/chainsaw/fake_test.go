package chainsaw

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/kube"
	"github.com/seatrial/seatrial/internal/project/config"
	"github.com/seatrial/seatrial/internal/secret"
	"github.com/seatrial/seatrial/internal/suite"
)

// response is what fakeServer sends. A code of 0 stands for 200.
type response struct {
	code int
	body string
}

// script has the responses to each request, in order; the last one repeats. A request is
// written as "GET configmaps/a", relative to the namespace "ns". Others get 404.
type script map[string][]response

// fakeServer is an API server that serves the kind ConfigMap, follows a script and forbids watches.
type fakeServer struct {
	script script
	mu     sync.Mutex
	// writes are the requests other than GET.
	writes []string
}

func (f *fakeServer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	answer := f.answer(r)
	w.Header().Set("Content-Type", "application/json")
	if answer.code != 0 {
		w.WriteHeader(answer.code)
	}
	_, _ = io.WriteString(w, answer.body)
}

func (f *fakeServer) answer(r *http.Request) response {
	if r.URL.Path == "/api/v1" {
		return response{body: `{"resources": [{"name": "configmaps", "kind": "ConfigMap", "namespaced": true}]}`}
	}
	if r.URL.Query().Has("watch") {
		return response{code: http.StatusForbidden}
	}
	request := r.Method + " " + strings.TrimPrefix(r.URL.Path, "/api/v1/namespaces/ns/")
	f.mu.Lock()
	defer f.mu.Unlock()
	if r.Method != http.MethodGet {
		f.writes = append(f.writes, request)
	}
	queue := f.script[request]
	if len(queue) == 0 {
		return response{code: http.StatusNotFound}
	}
	f.script[request] = queue[min(1, len(queue)-1):]
	return queue[0]
}

func (f *fakeServer) receivedWrites() []string {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.Clone(f.writes)
}

func fakeTarget(t *testing.T, fake *fakeServer) suite.Target {
	t.Helper()
	server := httptest.NewServer(fake)
	t.Cleanup(server.Close)
	const kubeconfig = "current-context: c\ncontexts: [{name: c, context: {cluster: c}}]\nclusters: [{name: c, cluster: {server: %q}}]"
	client, err := kube.New(fmt.Appendf(nil, kubeconfig, server.URL))
	if err != nil {
		t.Fatal(err)
	}
	return suite.Target{Client: client, Env: []string{"PATH=" + os.Getenv("PATH")}, Scratch: t.TempDir(), Secrets: &secret.Set{}}
}

func writeFiles(t *testing.T, files map[string]string) string {
	t.Helper()
	root := t.TempDir()
	for name, text := range files {
		path := filepath.Join(root, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return root
}

func testDocument(metadata, spec string) string {
	return "---\napiVersion: chainsaw.kyverno.io/v1alpha1\nkind: Test\nmetadata: " + metadata + "\nspec: " + spec + "\n"
}

// runOnFake runs the tests of a file one by one in the namespace "ns". Its long
// time-outs only bound a hang.
func runOnFake(t *testing.T, fake *fakeServer, options suite.Options, file string) []event.Result {
	t.Helper()
	return runOnTarget(t, fakeTarget(t, fake), options, file, event.Discard)
}

func runOnTarget(t *testing.T, target suite.Target, options suite.Options, file string, emit event.Sink) []event.Result {
	t.Helper()
	root := writeFiles(t, map[string]string{
		"chainsaw-test.yaml": file,
		".chainsaw.yaml":     "{apiVersion: chainsaw.kyverno.io/v1alpha2, kind: Configuration, spec: {timeouts: {exec: 1m, apply: 1m}}}",
	})
	loaded, err := Load(&config.Config{Dir: root}, config.Suite{Chainsaw: root}, Flags{})
	if err != nil {
		t.Fatal(err)
	}
	options.Parallel = 1
	if options.FailFast == nil {
		options.FailFast = new(false)
	}
	run := &suiteRun{Suite: loaded, target: target, options: options, emit: emit}
	return run.runCases(t.Context(), 0, "ns")
}
