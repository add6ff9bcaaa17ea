package e2e

import (
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/static"
	"github.com/google/go-containerregistry/pkg/v1/types"
	"github.com/rogpeppe/go-internal/testscript"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// startRegistry serves testdata/app as public/app:v1 and private/app:v1. The
// second needs the login me:sesame.
func startRegistry(t *testing.T) string {
	root := t.TempDir()
	const script = `go build -C testdata/app -o "$0/app" && echo from the registry >"$0/origin" && tar -c -C "$0" app origin`
	build := exec.Command("sh", "-c", script, root)
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	image := must(mutate.AppendLayers(empty.Image, static.NewLayer(must(build.Output()), types.DockerUncompressedLayer)))
	settings := v1.Config{Entrypoint: []string{"/app"}, Cmd: []string{"wait"}, User: "1000:2000", StopSignal: "SIGUSR1"}
	image = must(mutate.Config(image, settings))

	open := registry.New(registry.Logger(log.New(io.Discard, "", 0)))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, password, _ := r.BasicAuth()
		if password != "sesame" && (r.URL.Path == "/v2/" || strings.HasPrefix(r.URL.Path, "/v2/private/")) {
			w.Header().Set("WWW-Authenticate", `Basic realm="test"`)
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		open.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	host := server.Listener.Addr().String()
	for _, repository := range []string{"public", "private"} {
		login := remote.WithAuth(&authn.Basic{Username: "me", Password: "sesame"})
		if err := remote.Write(must(name.NewTag(host+"/"+repository+"/app:v1")), image, login); err != nil {
			t.Fatal(err)
		}
	}
	return host
}

// startHostServer returns the port of a server that says how much it was sent.
func startHostServer(t *testing.T) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		size, _ := io.Copy(io.Discard, r.Body)
		_, _ = fmt.Fprintln(w, "the user's machine got", size)
	}))
	t.Cleanup(server.Close)
	_, port, _ := net.SplitHostPort(server.Listener.Addr().String())
	return port
}

// serve serves a folder on loopback at $FILES, and notes each request in the
// file requests. While the file offline exists, it hangs up instead: serve FOLDER
func serve(ts *testscript.TestScript, _ bool, args []string) {
	files, requests, offline := http.FileServer(http.Dir(ts.MkAbs(args[0]))), ts.MkAbs("requests"), ts.MkAbs("offline")
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, err := os.Stat(offline); err == nil {
			panic(http.ErrAbortHandler)
		}
		_ = os.WriteFile(requests, []byte(r.URL.Path), 0o600)
		files.ServeHTTP(w, r)
	}))
	ts.Defer(server.Close)
	ts.Setenv("FILES", server.URL)
}

// pushChart puts a chart into a registry as `helm push` does: pushchart ARCHIVE REFERENCE
func pushChart(ts *testscript.TestScript, _ bool, args []string) {
	layer := static.NewLayer([]byte(ts.ReadFile(args[0])), "application/vnd.cncf.helm.chart.content.v1.tar+gzip")
	chart := must(mutate.AppendLayers(empty.Image, layer))
	chart = mutate.ConfigMediaType(mutate.MediaType(chart, types.OCIManifestSchema1), "application/vnd.cncf.helm.config.v1+json")
	ts.Check(remote.Write(must(name.NewTag(args[1])), chart, remote.WithAuth(&authn.Basic{Username: "me", Password: "sesame"})))
}
