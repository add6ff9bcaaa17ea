//go:build !quick

package supervisor

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/seatrial/seatrial/internal/api/control"
	"github.com/seatrial/seatrial/internal/api/errcode"
	"github.com/seatrial/seatrial/internal/api/imageset"
	"github.com/seatrial/seatrial/internal/embedded/imagefeed"
	"github.com/seatrial/seatrial/internal/image"
)

func TestAnotherProjectsBuildIsNeverAStub(t *testing.T) {
	cache := t.TempDir()
	s := &supervisor{images: newImages(cache)}
	send := func(route, body string) *httptest.ResponseRecorder {
		method, path, _ := strings.Cut(route, " ")
		response := httptest.NewRecorder()
		s.controlHandler().ServeHTTP(response, httptest.NewRequest(method, path, strings.NewReader(body)))
		return response
	}
	id := storeImage(t, cache)
	for _, request := range [][2]string{
		{control.AddImages, `[{"name": "first", "id": "` + id + `"}]`},
		{control.SetStubs, `[{"name": "*"}]`},
		{control.AddImages, `[{"name": "second", "id": "` + id + `"}]`},
		{control.SetImages, `{}`},
	} {
		if response := send(request[0], request[1]); response.Code != http.StatusOK {
			t.Fatalf("%s: got %d %s", request[0], response.Code, response.Body)
		}
	}
	for name, want := range map[string]string{"first": id, "second": id, "redis": imageset.StubID} {
		response := httptest.NewRecorder()
		s.images.feed.Handler().ServeHTTP(response, httptest.NewRequest(http.MethodGet, "/image?name="+name, nil))
		var found imagefeed.Image
		if err := json.NewDecoder(response.Body).Decode(&found); err != nil || found.ID != want {
			t.Errorf("%s: got %q, %v, want %s", name, found.ID, err, want)
		}
	}
	if response := send(control.SetStubs, `{`); response.Code != http.StatusInternalServerError {
		t.Errorf("a broken request: got %d", response.Code)
	}
}

// storeImage puts an image with no layers into the cache, and returns its id.
func storeImage(t *testing.T, cache string) string {
	content := []byte(`{}`)
	digest := fmt.Sprintf("%x", sha256.Sum256(content))
	blobs := filepath.Join(image.Dir(cache), "blobs", "sha256")
	if err := os.MkdirAll(blobs, 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(filepath.Join(blobs, digest), content, 0o644); err != nil {
		t.Fatal(err)
	}
	return "sha256:" + digest
}

func TestAMissingFlagFileIsAnInvalidSetting(t *testing.T) {
	_, err := readFlagFiles([]string{filepath.Join(t.TempDir(), "missing.yaml")})
	if coded, ok := errors.AsType[*errcode.Error](err); !ok || coded.Code != errcode.InvalidSetting || coded.Key != "apiServerFlags" {
		t.Errorf("got %#v", err)
	}
}

func TestUnprivilegedRootCanEnter(t *testing.T) {
	for _, c := range []struct {
		dir  unix.Stat_t
		want bool
	}{
		{unix.Stat_t{Uid: 0, Gid: 1000, Mode: 0o700}, true},
		{unix.Stat_t{Uid: 1000, Gid: 0, Mode: 0o710}, true},
		{unix.Stat_t{Uid: 1000, Gid: 1000, Mode: 0o701}, true},
		{unix.Stat_t{Uid: 1000, Gid: 1000, Mode: 0o774}, false},
		{unix.Stat_t{Uid: 1000, Gid: 0, Mode: 0o700}, false},
	} {
		if got := unprivilegedRootCanEnter(c.dir); got != c.want {
			t.Errorf("%d:%d with the mode %o: got %t", c.dir.Uid, c.dir.Gid, c.dir.Mode, got)
		}
	}
}
