package fetch

import (
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/project/config"
	"github.com/seatrial/seatrial/internal/project/input"
)

const content = "a: 1\n"

// serve answers its first requests with the given statuses, and all others with content.
func serve(t *testing.T, statuses ...int) (url string, requests *atomic.Int32) {
	requests = new(atomic.Int32)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if n := int(requests.Add(1)); n <= len(statuses) {
			w.WriteHeader(statuses[n-1])
		}
		_, _ = io.WriteString(w, content)
	}))
	t.Cleanup(server.Close)
	t.Parallel() // A retry waits.
	return server.URL + "/a.yaml", requests
}

func TestWhichDownloadsAreRepeated(t *testing.T) {
	for name, c := range map[string]struct {
		sha256       string
		release      bool
		wantRequests int32
	}{
		"no checksum": {wantRequests: 2},
		"a checksum":  {sha256: sum([]byte(content)), wantRequests: 1},
		"a release":   {release: true, wantRequests: 1},
	} {
		t.Run(name, func(t *testing.T) {
			url, requests := serve(t)
			fetcher := Fetcher{Cache: t.TempDir()}
			get := fetcher.URL
			if c.release {
				get = fetcher.Release
			}
			for range 2 {
				data, shown, err := get(t.Context(), config.Path{Name: url + "?token=secret", SHA256: c.sha256})
				if err != nil || string(data) != content || shown != url {
					t.Fatalf("got %q, %q and %v", data, shown, err)
				}
			}
			if got := requests.Load(); got != c.wantRequests {
				t.Errorf("%d requests, want %d", got, c.wantRequests)
			}
		})
	}
}

func TestFailedDownloads(t *testing.T) {
	for name, c := range map[string]struct {
		statuses    []int
		sha256      string
		want        string
		wantMistake bool
	}{
		"not found":        {statuses: []int{404}, want: "404 Not Found; check the address", wantMistake: true},
		"a wrong checksum": {sha256: "0000", want: "not 0000; it has changed", wantMistake: true},
		"a server is down": {statuses: []int{503, 503, 503}, want: "it cannot be reached: 503"},
	} {
		t.Run(name, func(t *testing.T) {
			url, _ := serve(t, c.statuses...)
			fetcher := Fetcher{Cache: t.TempDir()}
			_, _, err := fetcher.URL(t.Context(), config.Path{Name: url, SHA256: c.sha256})
			_, isMistake := errors.AsType[*input.Error](err)
			if err == nil || !strings.Contains(err.Error(), c.want) || isMistake != c.wantMistake {
				t.Errorf("got %#v", err)
			}
			if _, cached := fetcher.Cached(url); cached {
				t.Error("the failed download is cached")
			}
		})
	}
}

func TestTheCacheStandsInForAServerThatIsDown(t *testing.T) {
	url, _ := serve(t, 503, 503, 503)
	var events []event.Event
	fetcher := Fetcher{Cache: t.TempDir(), Emit: func(e event.Event) { events = append(events, e) }}
	fetcher.Store(url, []byte("earlier"))
	data, _, err := fetcher.URL(t.Context(), config.Path{Name: url})
	want := event.Warning{Text: url + " cannot be reached; using the copy from an earlier run"}
	if err != nil || string(data) != "earlier" || len(events) != 1 || events[0] != want {
		t.Errorf("got %q, %v and %v", data, err, events)
	}
}

func TestADownloadIsRetried(t *testing.T) {
	url, _ := serve(t, 429)
	documents, err := Fetcher{Cache: t.TempDir()}.Documents(t.Context(), config.Path{Name: url})
	if err != nil || len(documents) != 1 || documents[0].Position().String() != url+":1:1" {
		t.Errorf("got %v and %v", documents, err)
	}
}

func TestPathsInGoModules(t *testing.T) {
	t.Setenv("GOPROXY", "off")
	t.Setenv("GOWORK", "off")
	dir := config.RealPath(t.TempDir())
	for name, text := range map[string]string{"go.mod": "module example.com/operator\n", "crds.yaml": content} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	fetcher := Fetcher{Project: dir}
	found, err := fetcher.Local(t.Context(), config.Path{Name: "go:example.com/operator/crds.yaml"})
	if err != nil || found.Name != filepath.Join(dir, "crds.yaml") {
		t.Errorf("got %v and %v", found, err)
	}
	for name, want := range map[string]string{
		"go:example.com/operator/crd.yaml": `the module example.com/operator has no crd.yaml; did you mean "crds.yaml"?`,
		"go:example.com/other/crds.yaml":   "requires no module that holds example.com/other/crds.yaml",
	} {
		if _, err := fetcher.Local(t.Context(), config.Path{Name: name}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}
