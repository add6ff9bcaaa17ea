package image

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

func TestALongRateLimitIsNamedAndNotAwaited(t *testing.T) {
	for _, header := range []string{"21600", time.Now().Add(6 * time.Hour).UTC().Format(http.TimeFormat)} {
		r := startRegistry(t)
		var asked atomic.Int32
		r.before(func(w http.ResponseWriter, request *http.Request) bool {
			if !strings.Contains(request.URL.Path, "/manifests/") {
				return false
			}
			asked.Add(1)
			w.Header().Set("Retry-After", header)
			w.WriteHeader(http.StatusTooManyRequests)
			return true
		})
		const cause = "limits the rate of pulls (429 Too Many Requests), and asks for a wait"
		wantRefused(t, OpenStore(t.TempDir()), Pull{Name: r.host + "/app"}, cause)
		if asked.Load() != 1 {
			t.Errorf("with Retry-After: %s, it asked %d times", header, asked.Load())
		}
	}
}

func TestBrokenDockerCredentialsSparePublicPulls(t *testing.T) {
	for _, settings := range []string{`{"credsStore": "absent"}`, `{"auths": `} {
		r, image := startRegistry(t), imageFor(native.Architecture)
		request := Pull{Name: r.push("app", image)}
		must(0, os.WriteFile(filepath.Join(os.Getenv("DOCKER_CONFIG"), "config.json"), []byte(settings), 0o600))
		wantPulled(t, OpenStore(t.TempDir()), request, image)
		r.before(func(w http.ResponseWriter, _ *http.Request) bool {
			w.Header().Set("WWW-Authenticate", `Basic realm="test"`)
			w.WriteHeader(http.StatusUnauthorized)
			return true
		})
		wantRefused(t, OpenStore(t.TempDir()), request, "needs a login, and your Docker credentials cannot be read")
	}
}
