// Package imagefeed carries images from the supervisor, which has the user's
// cache, network and credentials, to the nodes, which have none of them.
package imagefeed

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"sync"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/seatrial/seatrial/internal/image"
	"github.com/seatrial/seatrial/internal/project/config"
)

// Image is what a node needs in order to run an image.
type Image struct {
	ID     string
	Size   int64
	Config v1.Config
	Layers []v1.Hash
	// BaseLayers is how many of Layers the image's next build will share.
	BaseLayers int
}

// Feed serves one cluster's images.
type Feed struct {
	store *image.Store

	mu      sync.Mutex
	built   image.Set
	mirrors config.Mirrors
	// pulled has only this cluster's pulls, so that each new cluster needs the
	// same credentials and sees the same tags as a real one would.
	pulled map[string]string

	stubs     config.Stubs
	usedStubs map[string]bool
}

// New returns a feed with no images.
func New(store *image.Store) *Feed {
	return &Feed{store: store, pulled: map[string]string{}, usedStubs: map[string]bool{}}
}

// Offer replaces the built images and the mirrors.
func (f *Feed) Offer(built image.Set, mirrors config.Mirrors) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.built, f.mirrors = built, mirrors
}

// Handler answers a Client.
func (f *Feed) Handler() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /image", func(w http.ResponseWriter, r *http.Request) { f.describe(w, r.FormValue("name")) })
	mux.HandleFunc("POST /stub", f.useStub)
	mux.HandleFunc("POST /pull", func(w http.ResponseWriter, r *http.Request) {
		var request image.Pull
		var id string
		err := json.NewDecoder(r.Body).Decode(&request)
		if err == nil {
			id, err = f.pull(r.Context(), request)
		}
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadGateway)
			return
		}
		f.describe(w, id)
	})
	mux.HandleFunc("GET /layer/{id}", func(w http.ResponseWriter, r *http.Request) {
		layer, err := f.store.Layer(r.PathValue("id"))
		if err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
		defer func() { _ = layer.Close() }()
		if _, err := io.Copy(w, layer); err != nil {
			panic(http.ErrAbortHandler) // or it could pass for a shorter layer
		}
	})
	return mux
}

func (f *Feed) pull(ctx context.Context, request image.Pull) (string, error) {
	if f.isStub(request.Name) {
		return image.StubID, nil
	}
	f.mu.Lock()
	built := f.built
	request.Mirrors = f.mirrors
	f.mu.Unlock()
	if found, isBuilt := built.Match(request.Name); isBuilt {
		return found.ID, nil
	}
	id, err := f.store.Pull(ctx, request)
	if err != nil {
		advice := cmp.Or(image.Suggest(built, request.Name), `; if no test needs its program, give it "stub: true"`)
		return "", fmt.Errorf("%w%s", err, advice)
	}
	// What took a pod's secret is not known by name, so the next pod must bring its own.
	if request.Login == nil {
		f.mu.Lock()
		defer f.mu.Unlock()
		f.pulled[request.Name] = id
	}
	return id, nil
}

// resolve returns a name that it does not know as it is, since it may be an id.
func (f *Feed) resolve(name string) string {
	f.mu.Lock()
	defer f.mu.Unlock()
	if built, found := f.built.Match(name); found {
		return built.ID
	}
	if id, found := f.pulled[name]; found {
		return id
	}
	return name
}

func (f *Feed) describe(w http.ResponseWriter, name string) {
	if f.isStub(name) {
		_ = json.NewEncoder(w).Encode(stubImage)
		return
	}
	id := f.resolve(name)
	file, err := f.store.Config(id)
	if err != nil {
		w.WriteHeader(http.StatusNotFound)
		return
	}
	layers := file.RootFS.DiffIDs
	_ = json.NewEncoder(w).Encode(Image{ID: id, Size: f.store.Size(layers), Config: file.Config, Layers: layers, BaseLayers: image.BaseLayers(file)})
}
