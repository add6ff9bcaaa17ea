package nsx_test

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/seatrial/seatrial/examples/nsx/internal/nsx"
	"github.com/seatrial/seatrial/examples/nsx/internal/simulator"
	"github.com/seatrial/seatrial/examples/nsx/internal/simulator/simulatortest"
)

func TestRetries(t *testing.T) {
	for name, test := range map[string]struct {
		fault      simulator.Fault
		wantCalls  int
		wantStatus int
	}{
		"429 is retried":                              {simulator.Fault{Status: 429, Count: 3}, 4, 0},
		"503 is retried":                              {simulator.Fault{Status: 503, Count: 1}, 2, 0},
		"retries are bounded":                         {simulator.Fault{Status: 503}, 4, 503},
		"500 is not retried":                          {simulator.Fault{Status: 500}, 1, 500},
		"a long Retry-After in seconds ends the call": {simulator.Fault{Status: 429, RetryAfter: "3600"}, 1, 429},
		"so does a distant date":                      {simulator.Fault{Status: 503, RetryAfter: "Fri, 01 Jan 2100 00:00:00 GMT"}, 1, 503},
		"a malformed Retry-After is ignored":          {simulator.Fault{Status: 429, RetryAfter: "soon", Count: 1}, 2, 0},
	} {
		t.Run(name, func(t *testing.T) {
			server := simulatortest.Start(t)
			test.fault.Call = "version"
			server.Inject(test.fault)
			_, err := server.Client(t).Version(t.Context())
			var status int
			if refusal, ok := errors.AsType[*nsx.APIError](err); ok {
				status = refusal.Status
				wantError(t, err, fmt.Sprintf("Simulated failure (error %d)", refusal.Code))
			} else if err != nil {
				t.Fatal(err)
			}
			if calls := server.State("").Calls["version"]; calls != test.wantCalls || status != test.wantStatus {
				t.Errorf("got %d calls and status %d, want %d and %d", calls, status, test.wantCalls, test.wantStatus)
			}
		})
	}
}

func TestPostWithALostAnswerIsNotRepeated(t *testing.T) {
	server := simulatortest.Start(t)
	server.Inject(simulator.Fault{Call: "importCertificate", After: true, Drop: true})
	_, err := server.Client(t).ImportCertificate(t.Context(), nsx.Certificate{DisplayName: "a", PEM: newCertificate(t)})
	wantError(t, err, "is unreachable")
	if calls := server.State("").Calls["importCertificate"]; calls != 1 {
		t.Errorf("got %d calls, want 1", calls)
	}
}

func TestTimeout(t *testing.T) {
	server := simulatortest.Start(t)
	server.Config.Timeout = 10 * time.Millisecond
	server.Inject(simulator.Fault{Hold: true})
	_, err := server.Client(t).Version(t.Context())
	wantError(t, err, "did not answer in time")
}

func TestFailOver(t *testing.T) {
	first, second := simulatortest.Start(t), simulatortest.Start(t)
	first.Config.Managers = append(first.Config.Managers, second.Config.Managers...)
	client := first.Client(t)
	wantVersion := func(want string) {
		t.Helper()
		if got, err := client.Version(t.Context()); err != nil || got.String() != want {
			t.Fatalf("got version %v and error %v, want %s", got, err, want)
		}
	}
	first.Configure(simulator.Settings{Down: true})
	second.Configure(simulator.Settings{Version: "2.0"})
	wantVersion("2.0")

	first.Configure(simulator.Settings{Version: "1.0"})
	wantVersion("2.0") // It stays with the one that works.

	second.Inject(simulator.Fault{Status: 503})
	wantVersion("1.0")

	first.Configure(simulator.Settings{Down: true})
	second.Configure(simulator.Settings{Down: true})
	_, err := client.Version(t.Context())
	wantError(t, err, first.Config.Managers[0]+" is unreachable: the connection failed; NSX Manager "+second.Config.Managers[0])
}

func TestSearchAndListReadEveryPage(t *testing.T) {
	server := simulatortest.Start(t)
	server.Configure(simulator.Settings{PageSize: 2})
	for _, name := range []string{"a", "b", "c", "d", "e"} {
		server.PlantAccount(name, "ours", name)
	}
	server.PlantAccount("f", "theirs", "f")
	server.RefreshSearch("")
	found, err := server.Client(t).SearchTags(t.Context(), nsx.Tagged("nsx-op/cluster", "ours"))
	if pages := server.State("").Calls["searchPolicy"]; err != nil || len(found) != 15 || pages != 3 {
		t.Errorf("got %d objects, %d pages of control planes and error %v, want 15 and 3", len(found), pages, err)
	}
	certificates, err := server.Client(t).Certificates(t.Context())
	if pages := server.State("").Calls["listCertificates"]; err != nil || len(certificates) != 6 || pages != 3 {
		t.Errorf("got %d certificates on %d pages and error %v, want 6 on 3", len(certificates), pages, err)
	}
}

func TestSearchEscapesOperators(t *testing.T) {
	server := simulatortest.Start(t)
	client := server.Client(t)
	for _, cluster := range []string{"domain-c8:1f", "a AND name:b", `*?"\/(){}[]^~!+=&|<>`} {
		server.PlantAccount("a", cluster, "uid")
		server.RefreshSearch("")
		found, err := client.SearchTags(t.Context(), nsx.Tagged("nsx-op/cluster", cluster))
		if err != nil || len(found) != 3 || found[0].Get("nsx-op/cluster") != cluster {
			t.Errorf("%s: got %v and error %v", cluster, found, err)
		}
	}
}

func TestSearchLeavesOutWhatIsMarkedForDelete(t *testing.T) {
	server := simulatortest.Start(t)
	server.Erase(server.PlantAccount("a", "ours", "uid"))
	server.RefreshSearch("")
	found, err := server.Client(t).SearchTags(t.Context(), nsx.Tagged("nsx-op/cluster", "ours"))
	if err != nil || len(found) != 0 {
		t.Errorf("got %v and error %v, want nothing", found, err)
	}
}

func TestStaleRevision(t *testing.T) {
	client := simulatortest.Start(t).Client(t)
	plane := nsx.ControlPlane{ID: "a", Revision: nsx.FirstRevision, VPCPath: "/vpc", Certificate: newCertificate(t)}
	for range 2 { // revisions 1 and 2
		if _, err := client.PutControlPlane(t.Context(), plane); err != nil {
			t.Fatal(err)
		}
	}
	if _, err := client.PutControlPlane(t.Context(), plane); !nsx.IsStale(err) {
		t.Errorf("got %v, want a stale revision", err)
	}
}

func TestWhichErrorsMeanAStaleRevision(t *testing.T) {
	for _, test := range []struct {
		refusal         nsx.APIError
		stale, notFound bool
	}{
		{nsx.APIError{Status: 409}, true, false},
		{nsx.APIError{Status: 412}, true, false},
		{nsx.APIError{Status: 400, Code: 100148}, true, false},
		{nsx.APIError{Status: 400, Code: 500087}, true, false},
		{nsx.APIError{Status: 400, Code: 500232}, true, false},
		{nsx.APIError{Status: 400, Code: 1, Related: []nsx.APIError{{Code: 500087}}}, true, false},
		{nsx.APIError{Status: 400, Code: 500090}, false, false},
		{nsx.APIError{Status: 404, Code: 500090}, true, true},
		{nsx.APIError{Status: 404, Code: 202}, false, true},
	} {
		if stale, notFound := nsx.IsStale(&test.refusal), nsx.IsNotFound(&test.refusal); stale != test.stale || notFound != test.notFound {
			t.Errorf("%+v: got stale %t and not found %t", test, stale, notFound)
		}
	}
}

func TestDeletingWhatIsGoneSucceeds(t *testing.T) {
	client, ctx := simulatortest.Start(t).Client(t), t.Context()
	if err := errors.Join(
		client.DeleteControlPlane(ctx, "a"), client.DeleteIdentity(ctx, "a"), client.DeleteCertificate(ctx, "a"),
	); err != nil {
		t.Error(err)
	}
	if _, err := client.Certificate(ctx, "a"); !nsx.IsNotFound(err) {
		t.Errorf("reading it: got %v, want not found", err)
	}
}
