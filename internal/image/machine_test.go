//go:build machine

package image

import (
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-containerregistry/pkg/authn"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"

	"github.com/seatrial/seatrial/internal/api/event"
	rt "github.com/seatrial/seatrial/internal/image/registrytest"
	"github.com/seatrial/seatrial/internal/project/config"
)

// startRealRegistries returns registries that the user is logged in to.
func startRealRegistries(t *testing.T, count int) []*rt.Registry {
	t.Setenv("HOME", t.TempDir())
	t.Setenv("DOCKER_CONFIG", t.TempDir())
	var registries []*rt.Registry
	var logins []string
	for range count {
		r := rt.Start(t)
		registries = append(registries, r)
		logins = append(logins, fmt.Sprintf(`%q: {"auth": %q}`, r.Host, base64.StdEncoding.EncodeToString([]byte(rt.User+":"+rt.Password))))
	}
	settings := `{"auths": {` + strings.Join(logins, ",") + "}}"
	must(0, os.WriteFile(filepath.Join(os.Getenv("DOCKER_CONFIG"), "config.json"), []byte(settings), 0o600))
	return registries
}

// pullCase has faults that a pull must outlast, or else the error that it must end with.
type pullCase struct {
	inject func(r *rt.Registry)
	// ranges are those of the requests for the first layer, if they matter. Only their starts are given.
	ranges []string
	// tokens is the least number that must be requested.
	tokens int
	// impatient shortens the silence that counts as a stall.
	impatient bool
	err       string
}

// pullCases takes patterns for the requests of an image's configuration and its first layer.
func pullCases(configuration, layer string) map[string]pullCase {
	const token, manifest, storage = "GET /token", "GET /v2/.*/manifests/", "GET /storage/"
	everywhere := func(faults ...rt.Fault) func(*rt.Registry) {
		return func(r *rt.Registry) {
			for _, pattern := range []string{token, manifest, configuration, layer} {
				r.Inject(pattern, faults...)
			}
		}
	}
	once := func(pattern string, faults ...rt.Fault) func(*rt.Registry) {
		return func(r *rt.Registry) { r.Inject(pattern, faults...) }
	}
	always := func(pattern string, fault rt.Fault) func(*rt.Registry) {
		return func(r *rt.Registry) { r.Always(pattern, fault) }
	}
	redirected := func(hostname string, then func(*rt.Registry)) func(*rt.Registry) {
		return func(r *rt.Registry) {
			r.Always(layer, r.Redirect(hostname))
			then(r)
		}
	}
	unavailable := rt.Refuse(http.StatusServiceUnavailable, "back soon")
	return map[string]pullCase{
		"tokens expire at each step": {inject: func(r *rt.Registry) { everywhere(r.Expire)(r) }, tokens: 4},
		"a token expires within a layer, and the token server is busy": {inject: func(r *rt.Registry) {
			r.Inject(layer, rt.Cut(1000), r.Expire)
			r.Inject(token, rt.Pass, unavailable)
		}},
		"a redirect to another port":      {inject: redirected("127.0.0.1", once(storage, rt.Pass))},
		"a redirect to another host name": {inject: redirected("localhost", once(storage, rt.Pass))},
		"a redirected download breaks, and its signature expires": {
			inject: redirected("localhost", once(storage, rt.Cut(1000), rt.Refuse(http.StatusForbidden, "expired"))),
			ranges: []string{"", "1000", "1000"},
		},
		"429 with seconds":    {inject: everywhere(rt.Throttle(time.Second))},
		"429 with a date":     {inject: everywhere(rt.ThrottleByDate(time.Second))},
		"5xx":                 {inject: everywhere(rt.Refuse(500, ""), rt.Refuse(502, ""), unavailable, rt.Refuse(504, ""))},
		"dropped connections": {inject: everywhere(rt.Drop, rt.Cut(10))},
		"a download breaks again and again": {
			inject: always(layer, rt.Cut(10_000)),
			ranges: []string{"", "10000", "20000", "30000", "40000", "50000", "60000"},
		},
		"Range is ignored":    {inject: once(layer, rt.Cut(1000), rt.IgnoreRange), ranges: []string{"", "1000"}},
		"Range is refused":    {inject: once(layer, rt.Cut(1000), rt.Refuse(416, "")), ranges: []string{"", "1000", ""}},
		"a download stalls":   {inject: once(layer, rt.Stall(1000), rt.Pass), impatient: true},
		"a download is slow":  {inject: once(layer, rt.Trickle(2000, 100*time.Millisecond)), impatient: true},
		"a layer is damaged":  {inject: once(layer, rt.Corrupt), ranges: []string{"", ""}},
		"a config is damaged": {inject: once(configuration, rt.Corrupt)},
		"a layer stays damaged": {
			inject: always(layer, rt.Corrupt),
			err:    "layer 1 of 2: its content does not match .*; push the image again",
		},
		"a layer is missing": {
			inject: always(layer, rt.Refuse(404, "blob unknown")),
			err:    `layer 1 of 2: HOST lacks it \(404 Not Found: blob unknown\); push the image again`,
		},
		"a download gets nowhere": {
			inject: always(layer, rt.Cut(0)),
			err:    "layer 1 of 2: the download from HOST broke off .*; try again later",
		},
		"an outage": {
			inject: always(manifest, unavailable),
			err:    "HOST answered 503 Service Unavailable: back soon; try again later",
		},
		"a long rate limit": {
			inject: always(token, rt.Throttle(6*time.Hour)),
			err:    `the token server of HOST, limits the rate of pulls \(429 Too Many Requests: slow down\), and asks for a wait`,
		},
		"the storage refuses": {
			inject: redirected("localhost", always(storage, rt.Refuse(http.StatusForbidden, "blocked"))),
			err:    `localhost:\d+, to which HOST redirects, refused the download \(403 Forbidden: blocked\); check that your proxy`,
		},
		"the storage hangs up": {
			inject: redirected("localhost", always(storage, rt.Drop)),
			err:    `localhost:\d+, to which HOST redirects, cannot be reached: layer 1 of 2: unexpected EOF; check`,
		},
		"a redirect loop": {
			inject: always(manifest, func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
				http.Redirect(w, r, r.URL.Path+"?"+rt.Signature, http.StatusTemporaryRedirect)
			}),
			err: "it redirects more than 10 times",
		},
	}
}

func TestMachinePullsFromARealRegistry(t *testing.T) {
	image := imageFor(native.Architecture)
	cases := pullCases("GET /v2/.*"+must(image.ConfigName()).Hex, firstLayerOf(image))
	ways := map[string]func(*testing.T, *Store, string) error{
		"a pod's image": func(t *testing.T, store *Store, ref string) error {
			_, err := store.Pull(t.Context(), Pull{Name: ref, Login: &authn.AuthConfig{Username: rt.User, Password: rt.Password}})
			return err
		},
		"a base": func(t *testing.T, store *Store, ref string) error {
			_, err := tryBuild(t, store, config.Image{Name: "app", Base: ref})
			return err
		},
	}
	registries := startRealRegistries(t, len(ways))
	for way, pull := range ways {
		r := registries[0]
		registries = registries[1:]
		ref := r.Push("team/app:v1", image)
		t.Run(way, func(t *testing.T) {
			t.Parallel()
			for name, c := range cases {
				t.Run(name, func(t *testing.T) { c.run(t, r, ref, image, pull) })
			}
		})
	}
}

func (c pullCase) run(t *testing.T, r *rt.Registry, ref string, image v1.Image, pull func(*testing.T, *Store, string) error) {
	store := OpenStore(t.TempDir())
	store.firstRetry = 0
	if c.impatient {
		store.silence = 3 * time.Second
	}
	c.inject(r)
	err := pull(t, store, ref)
	wantOutcome(t, err, ref, strings.ReplaceAll(c.err, "HOST", r.Host))
	if got := startsOf(r.Seen(firstLayerOf(image))); c.ranges != nil && !slices.Equal(got, c.ranges) {
		t.Errorf("the layer was requested from %q, want %q", got, c.ranges)
	}
	if got := len(r.Seen("GET /token")); got < c.tokens {
		t.Errorf("only %d tokens were requested", got)
	}
	wantAllFaultsMet(t, r)
	wantSoundCache(t, store)
	if store.isComplete(must(image.ConfigName())) != (err == nil) {
		t.Errorf("after %v, the cache disagrees on whether the image is there", err)
	}
}

func wantAllFaultsMet(t *testing.T, r *rt.Registry) {
	t.Helper()
	for _, request := range r.Seen("/storage/") {
		if request.Header.Get("Authorization") != "" {
			t.Error("credentials followed a redirect")
		}
	}
	if unmet := r.Reset(); len(unmet) > 0 {
		t.Errorf("no request met the faults at %q", unmet)
	}
}

func TestMachinePullsWhatBuildersPush(t *testing.T) {
	r, gzipped := startRealRegistries(t, 1)[0], imageFor(native.Architecture)
	archive := must(io.ReadAll(must(must(gzipped.Layers())[0].Uncompressed())))
	zstd := rt.Zstd(native.Architecture, archive)
	attested := rt.Attested(imageFor("s390x"), zstd)
	nested := mutate.AppendManifests(empty.Index, mutate.IndexAddendum{Add: attested})
	for _, ref := range []string{
		r.Push("zstd", zstd), r.Push("attested", attested), r.Host + "/attested@" + must(attested.Digest()).String(),
		r.Push("nested", nested),
	} {
		store := OpenStore(t.TempDir())
		r.Inject(must(must(zstd.Layers())[0].Digest()).Hex, rt.Cut(1000), rt.Corrupt)
		wantPulled(t, store, Pull{Name: ref}, zstd)
		wantAllFaultsMet(t, r)
		wantSoundCache(t, store)
	}
	store := OpenStore(t.TempDir())
	wantRefused(t, store, Pull{Name: r.Push("other", rt.Attested(imageFor("s390x")))}, "it is for the platform linux/s390x, and")
	wantRefused(t, store, Pull{Name: r.Host + "/zstd:absent"}, "it is not found on "+r.Host+" (404 Not Found: manifest unknown)")
	wrong := &authn.AuthConfig{Username: rt.User, Password: "guess"}
	wantRefused(t, store, Pull{Name: r.Host + "/zstd", Login: wrong},
		"refused the login (401 Unauthorized: incorrect username or password)")
	byName := strings.Replace(r.Host, "127.0.0.1", "localhost", 1) // The user has no login for this name.
	wantRefused(t, store, Pull{Name: byName + "/zstd"}, "needs a login, or refused yours (401 Unauthorized: authentication required)")

	r.Always("/blobs/", r.Redirect("127.0.0.1"))
	right := &authn.AuthConfig{Username: rt.User, Password: rt.Password}
	wantRefused(t, store, Pull{Name: byName + "/zstd", Login: right}, "a private or link-local address; have the registry give")
}

func TestMachinePushesToARealRegistry(t *testing.T) {
	r := startRealRegistries(t, 1)[0]
	const upload, commit, manifest = "PATCH ", "PUT .*/uploads/", "PUT .*/manifests/"
	everywhere := func(faults ...rt.Fault) func() {
		return func() {
			for _, pattern := range []string{upload, commit, manifest} {
				r.Inject(pattern, faults...)
			}
		}
	}
	for name, c := range map[string]struct {
		inject func()
		err    string
	}{
		"expiry":  {inject: everywhere(r.Expire)},
		"5xx":     {inject: everywhere(rt.Refuse(http.StatusBadGateway, ""))},
		"dropped": {inject: everywhere(rt.Drop)},
		"429": {inject: func() {
			r.Inject("GET /token", rt.Throttle(time.Second))
			r.Inject(manifest, rt.ThrottleByDate(time.Second))
		}},
		"limit": {
			inject: func() { r.Always(upload, rt.Throttle(time.Hour)) },
			err:    "answered 429 Too Many Requests: slow down, and asks for a wait of .*; try again later",
		},
		"quota": {
			inject: func() { r.Always(manifest, rt.Refuse(http.StatusForbidden, "over quota")) },
			err:    `\(403 Forbidden: over quota\); check the name, then run .docker login`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			store, images := storeWithApp(t)
			store.firstRetry = 0
			c.inject()
			pushed, err := store.Push(t.Context(), images, r.Host+"/"+name, event.Discard)
			wantOutcome(t, err, r.Host+"/"+name+"/app", c.err)
			wantAllFaultsMet(t, r)
			if err != nil {
				return
			}
			other := OpenStore(t.TempDir())
			id, err := other.Pull(t.Context(), Pull{Name: pushed[0].Ref})
			if id != images[0].ID || !other.isComplete(must(v1.NewHash(id))) {
				t.Errorf("pulling it back gave %s, %v", id, err)
			}
		})
	}
}
