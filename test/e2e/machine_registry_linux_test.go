//go:build machine

package e2e

import (
	"encoding/base64"
	"net/http"
	"os"
	"os/exec"
	"runtime"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/seatrial/seatrial/internal/image/registrytest"
)

// internal/image tries each fault alone. Here one pod's pull meets many of them.
func TestMachineRunsAPodFromARealRegistry(t *testing.T) {
	t.Parallel()
	const script = `go build -C testdata/app -o "$0/app" && echo from a real registry >"$0/origin" && tar -c -C "$0" app origin`
	build := exec.Command("sh", "-c", script, t.TempDir())
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	image, r := registrytest.Zstd(runtime.GOARCH, must(build.Output())), registrytest.Start(t)
	ref := r.Push("team/app:v1", registrytest.Attested(registrytest.Zstd("s390x"), image))

	redirect := r.Redirect("localhost")
	r.Inject("GET /token", registrytest.Throttle(time.Second))
	r.Inject("GET .*/manifests/v1", registrytest.ThrottleByDate(time.Second), registrytest.Refuse(http.StatusBadGateway, ""))
	r.Inject("GET /v2/.*"+must(must(image.Layers())[0].Digest()).Hex, registrytest.Corrupt, redirect, r.Expire, redirect)
	r.Inject("GET /storage/", registrytest.Cut(1<<20), registrytest.Pass)
	r.Always("/team/limited/", registrytest.Throttle(time.Hour))
	t.Cleanup(func() {
		if unmet := r.Reset(); len(unmet) > 0 {
			t.Errorf("no request met the faults at %q", unmet)
		}
	})
	login := base64.StdEncoding.EncodeToString([]byte(registrytest.User + ":" + registrytest.Password))
	runScripts(t, testscript.Params{Files: []string{"testdata/machine/registry.txtar"}}, "HOST="+r.Host, "IMAGE="+ref, "LOGIN="+login)
}
