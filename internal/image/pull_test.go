package image

import (
	"encoding/base64"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	distribution "github.com/google/go-containerregistry/pkg/registry"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/random"
	"github.com/google/go-containerregistry/pkg/v1/remote"

	"github.com/seatrial/seatrial/internal/project/config"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func imageFor(architecture string) v1.Image {
	image := must(random.Image(64<<10, 2))
	file := must(image.ConfigFile())
	file.OS, file.Architecture = "linux", architecture
	return must(mutate.ConfigFile(image, file))
}

func indexOf(images ...v1.Image) v1.ImageIndex {
	var index v1.ImageIndex = empty.Index
	for _, image := range images {
		entry := v1.Descriptor{Platform: must(image.ConfigFile()).Platform()}
		index = mutate.AppendManifests(index, mutate.IndexAddendum{Add: image, Descriptor: entry})
	}
	return index
}

func idOf(image v1.Image) string { return must(image.ConfigName()).String() }

// testRegistry is a real registry on loopback. A request that intercept answers does not reach it.
type testRegistry struct {
	*httptest.Server
	host      string
	intercept atomic.Pointer[func(http.ResponseWriter, *http.Request) bool]
}

func startRegistry(t *testing.T) *testRegistry {
	t.Setenv("HOME", t.TempDir())
	t.Setenv("DOCKER_CONFIG", t.TempDir())
	r, handler := &testRegistry{}, distribution.New(distribution.Logger(log.New(io.Discard, "", 0)))
	r.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if intercept := r.intercept.Load(); intercept == nil || !(*intercept)(w, request) {
			handler.ServeHTTP(w, request)
		}
	}))
	t.Cleanup(r.Close)
	r.host = r.Listener.Addr().String()
	return r
}

func (r *testRegistry) push(repository string, content remote.Taggable) string {
	ref := r.host + "/" + repository
	must(0, remote.Push(must(name.NewTag(ref)), content))
	return ref
}

func (r *testRegistry) before(intercept func(http.ResponseWriter, *http.Request) bool) {
	r.intercept.Store(&intercept)
}

func wantPulled(t *testing.T, store *Store, request Pull, want v1.Image) {
	t.Helper()
	if id, err := store.Pull(t.Context(), request); err != nil || id != idOf(want) || !store.isComplete(must(v1.NewHash(id))) {
		t.Errorf("got %s, %v; want %s", id, err, idOf(want))
	}
}

func wantRefused(t *testing.T, store *Store, request Pull, cause string) {
	t.Helper()
	_, err := store.Pull(t.Context(), request)
	if err == nil || !strings.Contains(err.Error(), request.Name) || !strings.Contains(err.Error(), cause) {
		t.Errorf("got %v; want an error with the name and %q", err, cause)
	}
}

func TestPullFollowsATagAndWorksOffline(t *testing.T) {
	r, store := startRegistry(t), OpenStore(t.TempDir())
	first, second := imageFor(native.Architecture), imageFor(native.Architecture)
	request := Pull{Name: r.push("app:v1", first)}
	wantPulled(t, store, request, first)
	r.push("app:v1", indexOf(imageFor("s390x"), second))
	wantPulled(t, store, request, second)
	wantRefused(t, store, Pull{Name: r.host + "/app:v2"}, "not found")
	r.Close()
	store.firstRetry = 0
	wantPulled(t, store, request, second)
	wantRefused(t, store, Pull{Name: r.host + "/app:v2"}, "cannot be reached")
}

func TestPullRefusesAnotherPlatform(t *testing.T) {
	r, store := startRegistry(t), OpenStore(t.TempDir())
	wantRefused(t, store, Pull{Name: r.push("single", imageFor("s390x"))}, "linux/s390x")
	wantRefused(t, store, Pull{Name: r.push("index", indexOf(imageFor("s390x"), imageFor("riscv64")))}, "linux/s390x, linux/riscv64")
}

func TestPullLogsIn(t *testing.T) {
	r, image := startRegistry(t), imageFor(native.Architecture)
	request := Pull{Name: r.push("app", image)}
	r.before(func(w http.ResponseWriter, request *http.Request) bool {
		if _, password, _ := request.BasicAuth(); password == "sesame" {
			return false
		}
		w.Header().Set("WWW-Authenticate", `Basic realm="test"`)
		w.WriteHeader(http.StatusUnauthorized)
		return true
	})
	store := OpenStore(t.TempDir())
	wantPulled(t, store, Pull{Name: request.Name, Login: &authn.AuthConfig{Username: "me", Password: "sesame"}}, image)
	wantRefused(t, store, request, "docker login")

	dir := os.Getenv("DOCKER_CONFIG")
	t.Setenv("PATH", dir+":"+os.Getenv("PATH"))
	const helper = "#!/bin/sh\n" + `echo '{"Username": "me", "Secret": "sesame"}'`
	must(0, os.WriteFile(filepath.Join(dir, "docker-credential-test"), []byte(helper), 0o700))
	for _, settings := range []string{
		fmt.Sprintf(`{"auths": {%q: {"auth": %q}}}`, r.host, base64.StdEncoding.EncodeToString([]byte("me:sesame"))),
		fmt.Sprintf(`{"credHelpers": {%q: "test"}}`, r.host),
	} {
		must(0, os.WriteFile(filepath.Join(dir, "config.json"), []byte(settings), 0o600))
		wantPulled(t, OpenStore(t.TempDir()), request, image)
	}
}

func TestMirrorsComeFirst(t *testing.T) {
	origin, mirror := startRegistry(t), startRegistry(t)
	original, mirrored := imageFor(native.Architecture), imageFor(native.Architecture)
	mirrors := config.Mirrors{origin.host: {mirror.URL + "/cache"}}
	mirror.push("cache/both", mirrored)
	store := OpenStore(t.TempDir())
	wantPulled(t, store, Pull{Name: origin.push("both", original), Mirrors: mirrors}, mirrored)
	wantPulled(t, store, Pull{Name: origin.push("only", original), Mirrors: mirrors}, original)
}

func TestPullOutlastsAFlakyRegistryAndKeepsNoBadLayer(t *testing.T) {
	r, store, image := startRegistry(t), OpenStore(t.TempDir()), imageFor(native.Architecture)
	request := Pull{Name: r.push("app", image)}
	store.firstRetry = 0
	layer := must(image.Layers())[0]
	data := must(io.ReadAll(must(layer.Compressed())))
	var answers []func(http.ResponseWriter)
	r.before(func(w http.ResponseWriter, request *http.Request) bool {
		if !strings.HasSuffix(request.URL.Path, must(layer.Digest()).Hex) || len(answers) == 0 {
			return false
		}
		answer := answers[0]
		answers = answers[1:]
		w.Header().Set("Content-Length", fmt.Sprint(len(data)))
		answer(w)
		return true
	})
	zeros := func(w http.ResponseWriter) { _, _ = w.Write(make([]byte, len(data))) }
	answers = append(answers, zeros, zeros)
	wantRefused(t, store, request, "layer 1 of 2")
	if left, _ := filepath.Glob(store.dir + "/blobs/*/partial-*"); len(left) > 0 || store.has(must(layer.DiffID())) {
		t.Errorf("the bad layer was kept: %v", left)
	}
	answers = append(answers,
		func(w http.ResponseWriter) { w.WriteHeader(http.StatusServiceUnavailable) },
		func(w http.ResponseWriter) { _, _ = w.Write(data[:len(data)/2]) })
	wantPulled(t, store, request, image)
}

func TestStoresShareACacheWhileItIsPruned(t *testing.T) {
	r, cache, image := startRegistry(t), t.TempDir(), imageFor(native.Architecture)
	request := Pull{Name: r.push("app", image)}
	var downloads atomic.Int32
	r.before(func(_ http.ResponseWriter, request *http.Request) bool {
		if strings.HasSuffix(request.URL.Path, must(must(image.Layers())[0].Digest()).Hex) {
			downloads.Add(1)
		}
		return false
	})
	var stores []*Store
	var all sync.WaitGroup
	for range 6 {
		store := OpenStore(cache)
		stores = append(stores, store)
		all.Go(func() { wantPulled(t, store, request, image) })
		all.Go(func() { must(OpenStore(cache).Prune(t.Context(), nil)) })
	}
	all.Wait()
	if downloads.Load() != 1 {
		t.Errorf("a layer was downloaded %d times", downloads.Load())
	}
	for _, store := range stores {
		_ = store.lease.Close()
	}
	pruned := must(OpenStore(cache).Prune(t.Context(), nil))
	if pruned.Kept != 0 || pruned.Bytes < 128<<10 || stores[0].isComplete(must(image.ConfigName())) {
		t.Errorf("with no lease left, pruning gave %+v", pruned)
	}
}
