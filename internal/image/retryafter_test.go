//go:build !quick

package image

import (
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

func TestPullWaitsAsABusyRegistryAsks(t *testing.T) {
	r, image := startRegistry(t), imageFor(native.Architecture)
	request := Pull{Name: r.push("app", image)}
	var opens atomic.Pointer[time.Time]
	r.before(func(w http.ResponseWriter, request *http.Request) bool {
		if !strings.Contains(request.URL.Path, "/manifests/") {
			return false
		}
		if !opens.CompareAndSwap(nil, new(time.Now().Add(time.Second))) {
			if time.Now().Before(*opens.Load()) {
				t.Error("the pull came back before Retry-After")
			}
			return false
		}
		w.Header().Set("Retry-After", "1")
		w.WriteHeader(http.StatusTooManyRequests)
		return true
	})
	wantPulled(t, OpenStore(t.TempDir()), request, image)
}
