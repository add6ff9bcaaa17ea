package chainsaw

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/kyverno/chainsaw/pkg/apis"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/kube"
	"github.com/seatrial/seatrial/internal/suite"
	"github.com/seatrial/seatrial/internal/suite/chainsaw/match"
	"github.com/seatrial/seatrial/internal/suite/chainsaw/spec"
)

func TestVerdictsRestOnTheCurrentState(t *testing.T) {
	const (
		object    = "apiVersion: v1, kind: ConfigMap, metadata: {name: a}"
		held      = "apiVersion: v1, kind: ConfigMap, metadata: {name: a, annotations: {seatrial/hold-for: 1h}}"
		get, list = "GET configmaps/a", "GET configmaps"
		remove    = "DELETE configmaps/a"
	)
	old := storedConfigMap("old")
	other := strings.Replace(old, `"name": "a"`, `"name": "other"`, 1)
	for _, c := range []struct {
		name, try   string
		script      script
		wantWrites  []string
		wantFailure string
	}{
		{
			name: "error sees an object that can be read only by name", try: "{error: {timeout: 100ms, resource: {" + object + "}}}",
			script: script{get: {{body: old}}}, wantFailure: "ConfigMap ",
		},
		{
			name: "assert sees an object that can be read only by name", try: "{assert: {resource: {" + object + "}}}",
			script: script{get: {{body: old}}},
		},
		{
			name:   "delete keeps to its name where field selectors are ignored",
			try:    "{delete: {ref: {apiVersion: v1, kind: ConfigMap, name: a}}}",
			script: script{list: {listOf(old, other), listOf(other)}}, wantWrites: []string{remove},
		},
		{
			name: "hold-for does not pass on a time that it could not see", try: "{assert: {resource: {" + held + "}}}",
			script:      script{list: {listOf(old), listOf(old), status(http.StatusUnauthorized, "Unauthorized", "who"), listOf(old)}},
			wantFailure: "ConfigMap ns/a\n  list configmaps: who",
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			fake := &fakeServer{script: c.script}
			result := runOnFake(t, fake, suite.Options{}, testDocument("{name: a}", "{steps: [{try: ["+c.try+"]}]}"))[0]
			got := failureMessages(result)
			if !strings.HasPrefix(got, c.wantFailure) || (result.Verdict == event.Passed) != (c.wantFailure == "") {
				t.Errorf("the test %s with:\n%s\nwant:\n%s", result.Verdict, got, c.wantFailure)
			}
			if got := fake.receivedWrites(); !slices.Equal(got, c.wantWrites) {
				t.Errorf("the writes were %q, want %q", got, c.wantWrites)
			}
		})
	}
}

// newAssertion returns an assert on the ConfigMap "a" of a fake API server.
func newAssertion(t *testing.T, fields string, fake http.HandlerFunc) *action {
	t.Helper()
	server := httptest.NewServer(fake)
	t.Cleanup(server.Close)
	const kubeconfig = "current-context: c\ncontexts: [{name: c, context: {cluster: c}}]\nclusters: [{name: c, cluster: {server: %q}}]"
	client, err := kube.New(fmt.Appendf(nil, kubeconfig, server.URL))
	if err != nil {
		t.Fatal(err)
	}
	r := &testRun{test: testCase{Test: &spec.Test{}}}
	r.noteCluster(client)
	matcher := match.Matcher{Compilers: match.Languages(nil), Bindings: apis.NewBindings()}
	return &action{
		testRun: r,
		scope:   scope{Matcher: matcher, cluster: &cluster{Client: client, admin: client}},
		op:      spec.Operation{Verb: spec.Assert},
		object:  decodeObject(t, "{apiVersion: v1, kind: ConfigMap, metadata: {namespace: ns, name: a}, "+fields+"}"),
	}
}

func TestAStalledWatchDoesNotDecideTheVerdict(t *testing.T) {
	for current, want := range map[string]string{"new": "<nil>", "other": "ConfigMap ns/a\n  data.k: want new, got other"} {
		ctx, timeOut := context.WithCancelCause(t.Context())
		fake := &fakeServer{script: script{"GET configmaps": {listOf(storedConfigMap("old")), listOf(storedConfigMap(current))}}}
		a := newAssertion(t, "data: {k: new}", func(w http.ResponseWriter, r *http.Request) {
			if !r.URL.Query().Has("watch") {
				fake.ServeHTTP(w, r)
				return
			}
			timeOut(errTimedOut)
			<-r.Context().Done()
		})
		if got := fmt.Sprint(a.check(ctx)); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
		timeOut(nil)
	}
}

func TestAVolatileAssertionWaitsForASlowCluster(t *testing.T) {
	fake := &fakeServer{script: script{"GET configmaps": {listOf(storedConfigMap("old"))}}}
	a := newAssertion(t, "(time_now() != ''): true", func(w http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.URL.Path, "/configmaps") {
			time.Sleep(recheckInterval + recheckInterval/5) // This is the server's latency.
		}
		fake.ServeHTTP(w, r)
	})
	ctx, cancel := context.WithTimeoutCause(t.Context(), time.Minute, errTimedOut)
	defer cancel()
	if err := a.check(ctx); err != nil {
		t.Error(err)
	}
}
