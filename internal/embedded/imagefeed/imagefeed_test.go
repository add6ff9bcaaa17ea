package imagefeed

import (
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/random"
	"github.com/google/go-containerregistry/pkg/v1/remote"

	"github.com/seatrial/seatrial/internal/api/imageset"
	"github.com/seatrial/seatrial/internal/image"
	"github.com/seatrial/seatrial/internal/project/config"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func serve(t *testing.T) (*Feed, *Client) {
	t.Setenv("DOCKER_CONFIG", t.TempDir())
	t.Chdir(t.TempDir()) // A socket's path must be short.
	listener, err := net.Listen("unix", "feed.sock")
	must(t, err)
	feed := New(image.OpenStore(t.TempDir()))
	server := &http.Server{Handler: feed.Handler()}
	t.Cleanup(func() { _ = server.Close() })
	go func() { _ = server.Serve(listener) }()
	return feed, Connect("feed.sock")
}

// publish starts a registry with one image, and returns the image's name and id.
func publish(t *testing.T) (reference, id string) {
	server := httptest.NewServer(registry.New(registry.Logger(log.New(io.Discard, "", 0))))
	t.Cleanup(server.Close)
	content, err := random.Image(64, 2)
	must(t, err)
	file, err := content.ConfigFile()
	must(t, err)
	file.OS, file.Architecture, file.Config.User = "linux", runtime.GOARCH, "app"
	content, err = mutate.ConfigFile(content, file)
	must(t, err)
	tag, err := name.NewTag(server.Listener.Addr().String() + "/app:v1")
	must(t, err)
	must(t, remote.Write(tag, content))
	hash, err := content.ConfigName()
	must(t, err)
	return tag.String(), hash.String()
}

func TestAPulledImageIsFoundWithItsLayers(t *testing.T) {
	_, client := serve(t)
	reference, id := publish(t)
	if _, err := client.Find(t.Context(), reference); !errors.Is(err, ErrNotFound) {
		t.Fatalf("before the pull: got %v", err)
	}
	_, err := client.Pull(t.Context(), image.Pull{Name: reference})
	must(t, err)
	found, err := client.Find(t.Context(), reference)
	must(t, err)
	if found.ID != id || found.Config.User != "app" || len(found.Layers) != 2 {
		t.Fatalf("got %+v, want the id %s", found, id)
	}
	var total int64
	for _, want := range found.Layers {
		layer, err := client.Layer(t.Context(), want)
		must(t, err)
		got, size, err := v1.SHA256(layer)
		must(t, errors.Join(err, layer.Close()))
		if got != want {
			t.Errorf("the layer %s has the digest %s", want, got)
		}
		total += size
	}
	if found.Size != total {
		t.Errorf("the size is %d, and the layers have %d bytes", found.Size, total)
	}
}

func TestAnImagePulledWithASecretIsFoundOnlyByItsID(t *testing.T) {
	_, client := serve(t)
	reference, id := publish(t)
	_, err := client.Pull(t.Context(), image.Pull{Name: reference, Login: &authn.AuthConfig{Username: "me", Password: "sesame"}})
	must(t, err)
	if _, err := client.Find(t.Context(), reference); !errors.Is(err, ErrNotFound) {
		t.Errorf("by name: got %v, want ErrNotFound", err)
	}
	_, err = client.Find(t.Context(), id)
	must(t, err)
}

func TestABuildTakesThePlaceOfARegistrysImage(t *testing.T) {
	feed, client := serve(t)
	source, buildID := publish(t)
	reference, _ := publish(t)
	for _, pulled := range []string{source, reference} {
		_, err := client.Pull(t.Context(), image.Pull{Name: pulled})
		must(t, err)
	}
	feed.SetImages(imageset.Set{{Name: reference, ID: buildID}}, nil)
	found, err := client.Find(t.Context(), reference)
	must(t, err)
	pulled, err := client.Pull(t.Context(), image.Pull{Name: reference})
	must(t, err)
	if found.ID != buildID || pulled.ID != buildID {
		t.Errorf("found %s and pulled %s, want %s", found.ID, pulled.ID, buildID)
	}
}

func TestAFailedPullGivesAdvice(t *testing.T) {
	feed, client := serve(t)
	reference, id := publish(t)
	missing := strings.Replace(reference, "/app:", "/apq:", 1)
	if _, err := client.Pull(t.Context(), image.Pull{Name: missing}); !strings.HasSuffix(fmt.Sprint(err), `give it "stub: true"`) {
		t.Errorf("got %v", err)
	}
	feed.SetImages(imageset.Set{{Name: reference, ID: id}}, nil)
	if _, err := client.Pull(t.Context(), image.Pull{Name: missing}); !strings.HasSuffix(fmt.Sprint(err), "builds "+reference) {
		t.Errorf("with a build of a similar name: got %v", err)
	}
}

func TestStubsAreServedAndTheirUseIsRecorded(t *testing.T) {
	feed, client := serve(t)
	feed.SetStubs(config.Stubs{{Name: config.AnyImage}, {Name: "real", Exempt: true}})
	otherID := "sha256:" + strings.Repeat("a", 64)
	for reference, want := range map[string]bool{"redis:7": true, "mysql": true, "real:v1": false, otherID: false} {
		if got, err := client.UseStub(t.Context(), reference); err != nil || got != want {
			t.Errorf("%s: got %t, %v, want %t", reference, got, err, want)
		}
	}
	for _, reference := range []string{"unused", imageset.StubID} {
		if found, err := client.Find(t.Context(), reference); err != nil || found.ID != imageset.StubID || found.Config.User != "65532" {
			t.Errorf("%s: got %+v, %v", reference, found, err)
		}
	}
	if got, want := feed.UsedStubs(), []string{"mysql", "redis:7"}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	feed.SetStubs(config.Stubs{{Name: "redis"}})
	if got, want := feed.UsedStubs(), []string{"redis:7"}; !slices.Equal(got, want) {
		t.Errorf("once mysql is no stub: got %v, want %v", got, want)
	}
}
