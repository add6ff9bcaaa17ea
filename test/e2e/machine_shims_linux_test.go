//go:build machine

package e2e

import (
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/static"
	"github.com/google/go-containerregistry/pkg/v1/types"
)

// packCurl prints a layer with this machine's curl, and what the suite's script needs beside it.
const packCurl = `set -e; mkdir bin
for program in curl sh seq sleep; do
  path=$(command -v "$program")
  cp -L "$path" bin
  ldd "$path" | grep -o '/[^ ]*' | xargs cp -L --parents -t .
done
chmod -R a+rX . && tar -c .`

// runScaffoldsOwnSuite runs the end-to-end suite that Kubebuilder wrote for the tutorial's operator, whose
// tools and compiled packages it shares. Only seatrial.yaml changes, to have the curl image come from loopback.
func runScaffoldsOwnSuite(t *testing.T, tutorial *reader) {
	r := &reader{T: t, dir: tutorial.dir, env: tutorial.env}
	r.edit("seatrial.yaml", fmt.Sprintf(" cluster:\n+  mirrors: {docker.io: %q}\n", serveCurlImage(t)))
	r.run("make kustomize", "")

	outside := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		t.Errorf("something asked for %s", request.Host)
		w.WriteHeader(http.StatusForbidden)
	}))
	defer outside.Close()
	r.env = slices.Concat(r.env, []string{"GOPROXY=off", "HTTPS_PROXY=" + outside.URL, "https_proxy=" + outside.URL})
	// `go vet` has nothing to do with the shims, and would analyse all of client-go.
	r.run("seatrial run --shims kind,docker -- make --old-file=vet test-e2e", strings.Join([]string{
		"… kind and docker are seatrial's shims for this command",
		`Set kubectl context to "kind-greeter-test-e2e"`,
		"… CertManager is already installed…",
		"…Ran 5 of 5 Specs…",
		`Deleting cluster "greeter-test-e2e" …`,
	}, "\n"))
}

func serveCurlImage(t *testing.T) (url string) {
	pack := exec.Command("sh", "-c", packCurl)
	pack.Dir = t.TempDir()
	image := must(mutate.AppendLayers(empty.Image, static.NewLayer(must(pack.Output()), types.DockerUncompressedLayer)))
	server := httptest.NewServer(registry.New(registry.Logger(log.New(io.Discard, "", 0))))
	t.Cleanup(server.Close)
	if err := remote.Write(must(name.NewTag(server.Listener.Addr().String()+"/curlimages/curl:latest")), image); err != nil {
		t.Fatal(err)
	}
	return server.URL
}
