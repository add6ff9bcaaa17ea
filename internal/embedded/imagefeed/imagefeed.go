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

	"github.com/seatrial/seatrial/internal/api/imageset"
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
	// Digests has the manifest's digest for each repository that the image was pulled from.
	Digests map[string]string
}

// Feed serves one cluster's images.
type Feed struct {
	store *image.Store

	mu      sync.Mutex
	built   imageset.Set
	mirrors config.Mirrors
	// pulled maps names to ids. It has only this cluster's pulls, so that each new
	// cluster needs the same credentials and sees the same tags as a real one would.
	pulled map[string]string
	// digests has Image.Digests by id.
	digests map[string]map[string]string

	stubs     config.Stubs
	usedStubs map[string]bool
}

// New returns a feed with no images.
func New(store *image.Store) *Feed {
	return &Feed{store: store, pulled: map[string]string{}, digests: map[string]map[string]string{}, usedStubs: map[string]bool{}}
}

// SetImages replaces the built images and the mirrors.
func (f *Feed) SetImages(built imageset.Set, mirrors config.Mirrors) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.built, f.mirrors = built, mirrors
}

// Handler answers a Client.
func (f *Feed) Handler() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /image", f.handleImage)
	mux.HandleFunc("POST /stub", f.handleStub)
	mux.HandleFunc("POST /pull", f.handlePull)
	mux.HandleFunc("GET /layer/{id}", f.handleLayer)
	return mux
}

func (f *Feed) handleImage(w http.ResponseWriter, r *http.Request) {
	f.writeImage(w, r.FormValue("name"))
}

func (f *Feed) handlePull(w http.ResponseWriter, r *http.Request) {
	var request image.Pull
	if err := json.NewDecoder(r.Body).Decode(&request); err != nil {
		http.Error(w, err.Error(), http.StatusBadGateway)
		return
	}
	id, err := f.pull(r.Context(), request)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadGateway)
		return
	}
	f.writeImage(w, id)
}

func (f *Feed) handleLayer(w http.ResponseWriter, r *http.Request) {
	layer, err := f.store.Layer(r.PathValue("id"))
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	defer func() { _ = layer.Close() }()
	if _, err := io.Copy(w, layer); err != nil {
		// Break the connection, or the node could take the part for a whole layer.
		panic(http.ErrAbortHandler)
	}
}

func (f *Feed) pull(ctx context.Context, request image.Pull) (string, error) {
	if f.isStub(request.Name) {
		return imageset.StubID, nil
	}
	f.mu.Lock()
	built := f.built
	request.Mirrors = f.mirrors
	f.mu.Unlock()
	if found, isBuilt := matchBuilt(built, request.Name); isBuilt {
		return found.ID, nil
	}
	id, err := f.store.Pull(ctx, request)
	if err != nil {
		advice := cmp.Or(image.Suggest(built, request.Name), `; if no test needs its program, give it "stub: true"`)
		return "", fmt.Errorf("%w%s", err, advice)
	}
	f.rememberDigest(request.Name, id)
	// An image that was pulled with a pod's secret is not remembered, so that the next pod needs a secret too.
	if request.Login == nil {
		f.mu.Lock()
		defer f.mu.Unlock()
		f.pulled[request.Name] = id
	}
	return id, nil
}

// resolve returns the id for a name. An unknown name is returned unchanged, since it may be an id.
func (f *Feed) resolve(name string) string {
	f.mu.Lock()
	defer f.mu.Unlock()
	if built, found := matchBuilt(f.built, name); found {
		return built.ID
	}
	if id, found := f.pulled[name]; found {
		return id
	}
	return name
}

func (f *Feed) writeImage(w http.ResponseWriter, name string) {
	if f.isStub(name) {
		_ = json.NewEncoder(w).Encode(stubImage)
		return
	}
	if name == imageset.HostID {
		_ = json.NewEncoder(w).Encode(hostImage)
		return
	}
	id := f.resolve(name)
	file, err := f.store.Config(id)
	if err != nil {
		w.WriteHeader(http.StatusNotFound)
		return
	}
	layers := file.RootFS.DiffIDs
	_ = json.NewEncoder(w).Encode(Image{
		ID:         id,
		Size:       f.store.Size(layers),
		Config:     file.Config,
		Layers:     layers,
		BaseLayers: image.BaseLayers(file),
		Digests:    f.digestsOf(id),
	})
}
