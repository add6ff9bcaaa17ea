package image

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-containerregistry/pkg/name"
	distribution "github.com/google/go-containerregistry/pkg/registry"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"pgregory.net/rapid"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/api/imageset"
	rt "github.com/seatrial/seatrial/internal/image/registrytest"
	"github.com/seatrial/seatrial/internal/project/config"
)

// pipes is a network in memory, on which time is synctest's.
type pipes chan net.Conn

func (p pipes) Accept() (net.Conn, error) {
	if conn, open := <-p; open {
		return conn, nil
	}
	return nil, net.ErrClosed
}
func (p pipes) Close() error   { close(p); return nil }
func (p pipes) Addr() net.Addr { return &net.TCPAddr{} }

func (p pipes) dial(context.Context, string, string) (net.Conn, error) {
	ours, theirs := net.Pipe()
	p <- theirs
	return ours, nil
}

// simulation is a registry that has one image, and a store that reaches nothing else.
type simulation struct {
	rt.Proxy
	store   *Store
	image   v1.Image
	request Pull
	layer   string
}

func simulate(t *testing.T, test func(*testing.T, *simulation)) {
	t.Setenv("HOME", t.TempDir())
	t.Setenv("DOCKER_CONFIG", t.TempDir())
	synctest.Test(t, func(t *testing.T) {
		s := &simulation{store: OpenStore(t.TempDir()), image: imageFor(native.Architecture), request: Pull{Name: "registry.example/app"}}
		s.layer = firstLayerOf(s.image)
		s.store.stretch = func(limit time.Duration) time.Duration { return 2 * limit }
		network := make(pipes)
		server := &http.Server{Handler: s.Wrap(distribution.New(distribution.Logger(log.New(io.Discard, "", 0))))}
		go func() { _ = server.Serve(network) }()
		defer func() { _ = server.Close() }()
		s.store.network = &http.Transport{DialContext: network.dial, DialTLSContext: network.dial, DisableKeepAlives: true}
		must(0, remote.Push(must(name.NewTag(s.request.Name)), s.image, remote.WithTransport(s.store.network)))
		s.Reset()
		test(t, s)
		wantSoundCache(t, s.store)
	})
}

// firstLayerOf returns the pattern for downloads of an image's first layer.
func firstLayerOf(image v1.Image) string {
	return "GET /v2/.*" + must(must(image.Layers())[0].Digest()).Hex
}

// wantSoundCache checks that the store holds nothing but blobs with the right content.
func wantSoundCache(t *testing.T, store *Store) {
	t.Helper()
	for _, path := range glob(store.dir, "blobs/*/*") {
		file := must(os.Open(path))
		hash, _, _ := v1.SHA256(file)
		_ = file.Close()
		if hash.Hex != filepath.Base(path) {
			t.Errorf("the cache keeps %s, whose digest is %s", path, hash)
		}
	}
}

// wantOutcome wants no error if pattern is empty, and otherwise one that names the image and holds no secret.
func wantOutcome(t *testing.T, err error, ref, pattern string) {
	t.Helper()
	switch {
	case err == nil && pattern == "":
	case err == nil || pattern == "" || !regexp.MustCompile(regexp.QuoteMeta(ref)+".*"+pattern).MatchString(err.Error()):
		t.Errorf("got %v, want %q", err, pattern)
	case strings.Contains(err.Error(), rt.Signature) || strings.Contains(err.Error(), rt.Password):
		t.Errorf("a secret is in %v", err)
	default:
		t.Log(err)
	}
}

// startsOf returns the first byte of each request's Range.
func startsOf(requests []rt.Request) []string {
	var starts []string
	for _, request := range requests {
		start, _, _ := strings.Cut(strings.TrimPrefix(request.Header.Get("Range"), "bytes="), "-")
		starts = append(starts, start)
	}
	return starts
}

func TestRetryAfterIsHeededAtEachStep(t *testing.T) {
	for _, step := range []string{"GET /v2/$", "GET .*/manifests/", "LAYER", "PATCH", "PUT .*/manifests/"} {
		for _, throttle := range []rt.Fault{rt.Throttle(time.Minute), rt.ThrottleByDate(time.Minute)} {
			simulate(t, func(t *testing.T, s *simulation) {
				step := strings.Replace(step, "LAYER", s.layer, 1)
				s.Inject(step, throttle)
				start := time.Now()
				wantPulled(t, s.store, s.request, s.image)
				store, images := storeWithApp(t)
				store.network = s.store.network
				must(store.Push(t.Context(), images, "registry.example/team", event.Discard))
				if took := time.Since(start); took != time.Minute {
					t.Errorf("%s: it waited %s", step, took)
				}
			})
		}
	}
}

func TestOtherDownloadsOutlastABusyRegistry(t *testing.T) {
	r, calls := startRegistry(t), 0
	ref := must(name.ParseReference(r.push("chart", imageFor(""))))
	var refused atomic.Bool
	r.before(func(w http.ResponseWriter, request *http.Request) bool {
		if !strings.Contains(request.URL.Path, "/manifests/") || refused.Swap(true) {
			return false
		}
		rt.Throttle(0)(w, request, nil)
		return true
	})
	err := WithRegistry(t.Context(), ref, func(options []remote.Option) error {
		calls++
		_, err := remote.Get(ref, options...)
		return err
	})
	if err != nil || calls != 2 {
		t.Errorf("got %v after %d calls", err, calls)
	}
}

func TestOnlySilenceTimesOut(t *testing.T) {
	for name, c := range map[string]struct {
		faults []rt.Fault
		ranges []string
		err    string
	}{
		"half an hour for a layer": {faults: []rt.Fault{rt.Trickle(1000, pullSilence-time.Second)}, ranges: []string{""}},
		"no answer":                {faults: []rt.Fault{rt.Hang}, ranges: []string{"", ""}},
		"stalls after progress":    {faults: []rt.Fault{rt.Stall(10), rt.Stall(10), rt.Stall(10)}, ranges: []string{"", "10", "20", "30"}},
		"stalls without progress": {
			faults: []rt.Fault{rt.Stall(10), rt.Stall(0)},
			ranges: []string{"", "10"},
			err:    `layer 1 of 2: the download from registry.example broke off .*nothing came for 30s.*i/o timeout`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			simulate(t, func(t *testing.T, s *simulation) {
				s.Inject(s.layer, c.faults...)
				_, err := s.store.Pull(t.Context(), s.request)
				wantOutcome(t, err, s.request.Name, c.err)
				if got := startsOf(s.Seen(s.layer)); !slices.Equal(got, c.ranges) {
					t.Errorf("the layer was requested from %q, want %q", got, c.ranges)
				}
			})
		})
	}
}

func TestAPushOutlastsAnUploadThatIsSlowOrStalls(t *testing.T) {
	simulate(t, func(t *testing.T, s *simulation) {
		readSlowly := func(w http.ResponseWriter, r *http.Request, next http.Handler) {
			var body bytes.Buffer
			for {
				time.Sleep(time.Minute)
				if _, err := io.CopyN(&body, r.Body, 32<<10); err != nil {
					break
				}
			}
			r.Body = io.NopCloser(&body)
			next.ServeHTTP(w, r)
		}
		s.Inject("PUT .*/manifests/", func(w http.ResponseWriter, r *http.Request, next http.Handler) {
			_, _ = io.Copy(io.Discard, r.Body)
			rt.Hang(w, r, next)
		})
		s.Always("PATCH", readSlowly)
		noise := must(io.ReadAll(io.LimitReader(rand.Reader, 1<<20)))
		large := build(t, s.store, config.Image{Name: "app", Dir: folder(t, map[string]string{"noise": string(noise)})})
		must(s.store.Push(t.Context(), imageset.Set{large}, "registry.example/team", event.Discard))
		if uploads, manifests := len(s.Seen("PATCH")), len(s.Seen("PUT .*/manifests/")); uploads != 2 || manifests != 2 {
			t.Errorf("it sent %d blobs and %d manifests", uploads, manifests)
		}
	})
}

func TestACachedTagIsUsedOnlyIfTheRegistryIsSilentOrBusy(t *testing.T) {
	simulate(t, func(t *testing.T, s *simulation) {
		wantPulled(t, s.store, s.request, s.image)
		moved := imageFor(native.Architecture)
		must(0, remote.Push(must(name.NewTag(s.request.Name)), moved, remote.WithTransport(s.store.network)))
		start := time.Now()
		s.Inject("GET /v2/$", rt.Hang)
		wantPulled(t, s.store, s.request, s.image)
		s.Inject("HEAD", rt.Throttle(time.Minute))
		wantPulled(t, s.store, s.request, s.image)
		if took := time.Since(start); took != 2*tagCheckTimeout {
			t.Errorf("it waited %s", took)
		}
		s.Inject("HEAD", func(w http.ResponseWriter, r *http.Request, next http.Handler) {
			time.Sleep(5 * tagCheckTimeout)
			next.ServeHTTP(w, r)
		})
		wantPulled(t, s.store, s.request, moved)
	})
}

func TestAnInterruptEndsAPullThatWaits(t *testing.T) {
	for _, fault := range []rt.Fault{rt.Stall(10), rt.Throttle(time.Minute)} {
		simulate(t, func(t *testing.T, s *simulation) {
			s.Always(s.layer, fault)
			ctx, cancel := context.WithTimeout(t.Context(), time.Second)
			defer cancel()
			start := time.Now()
			if _, err := s.store.Pull(ctx, s.request); !errors.Is(err, ctx.Err()) || time.Since(start) != time.Second {
				t.Errorf("got %v after %s", err, time.Since(start))
			}
		})
	}
}

func TestADownloadResumesAtAnyByte(t *testing.T) {
	simulate(t, func(t *testing.T, s *simulation) {
		size := int(must(must(s.image.Layers())[0].Size()))
		// Compression has a header and a trailer, and the reader has buffers.
		for _, at := range []int{0, 1, 3, 4, 10, 4096, size - 8, size - 1} {
			for _, then := range []rt.Fault{rt.Pass, rt.IgnoreRange} {
				store := OpenStore(t.TempDir())
				store.network = s.store.network
				s.Inject(s.layer, rt.Cut(at), then)
				wantPulled(t, store, s.request, s.image)
				if count := len(s.Seen(s.layer)); count != 2 || len(s.Reset()) > 0 {
					t.Errorf("cut at %d: %d requests", at, count)
				}
			}
		}
	})
}

// A stream of HTTP/2 breaks with an error of its own, which is no net.Error.
func TestPullOverHTTP2(t *testing.T) {
	t.Setenv("HOME", t.TempDir())
	t.Setenv("DOCKER_CONFIG", t.TempDir())
	var proxy rt.Proxy
	quiet := log.New(io.Discard, "", 0)
	server := httptest.NewUnstartedServer(proxy.Wrap(distribution.New(distribution.Logger(quiet))))
	server.EnableHTTP2, server.Config.ErrorLog = true, quiet
	server.StartTLS()
	defer server.Close()
	image, store, request := imageFor(native.Architecture), OpenStore(t.TempDir()), Pull{Name: server.Listener.Addr().String() + "/app"}
	store.firstRetry = 0
	wantRefused(t, store, request, "is not trusted")

	store.network = server.Client().Transport
	must(0, remote.Push(must(name.NewTag(request.Name)), image, remote.WithTransport(store.network)))
	proxy.Inject("GET .*/manifests/", rt.Cut(10))
	proxy.Inject(firstLayerOf(image), rt.Cut(1000), rt.Drop)
	wantPulled(t, store, request, image)
	if unmet := proxy.Reset(); len(unmet) > 0 {
		t.Errorf("no request met the faults at %q", unmet)
	}
}

func TestAPageThatIsNoManifestIsNamed(t *testing.T) {
	for _, page := range []string{"<html>Log in to the hotel's network</html>", "{}"} {
		simulate(t, func(t *testing.T, s *simulation) {
			s.Always("/manifests/", func(w http.ResponseWriter, _ *http.Request, _ http.Handler) { _, _ = io.WriteString(w, page) })
			wantRefused(t, s.store, s.request, "registry.example: what it sent is not an image's manifest")
		})
	}
}

func TestTheOrderOfAnIndexDoesNotChangeItsImage(t *testing.T) {
	on := platform{OS: "linux", Architecture: "amd64"}
	entries := []v1.Descriptor{
		{Size: 1, Platform: &v1.Platform{OS: "linux", Architecture: "amd64"}, ArtifactType: "application/vnd.oci.image.config.v1+json"},
		{Size: 2, Platform: &v1.Platform{OS: "linux", Architecture: "amd64", Variant: "v3"}},
		{Size: 3},
		{Platform: &v1.Platform{OS: "linux", Architecture: "amd64"}, ArtifactType: "application/vnd.amazon.soci.index.v2+json"},
		{Platform: &v1.Platform{OS: "windows", Architecture: "amd64"}},
		{Platform: &v1.Platform{OS: "unknown", Architecture: "unknown"}},
		{Annotations: map[string]string{"vnd.docker.reference.type": "attestation-manifest"}},
	}
	rapid.Check(t, func(r *rapid.T) {
		var got []int64
		for _, entry := range must(on.choose(rapid.Permutation(entries).Draw(r, "entries"))) {
			got = append(got, entry.Size)
		}
		if !slices.Equal(got, []int64{1, 2, 3}) {
			r.Fatalf("it chose %v", got)
		}
	})
}
