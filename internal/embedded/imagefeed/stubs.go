package imagefeed

import (
	"maps"
	"net/http"
	"slices"
	"strconv"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/seatrial/seatrial/internal/api/imageset"
	"github.com/seatrial/seatrial/internal/project/config"
)

// StubUser is the user of the stub image. It is not root, so that runAsNonRoot is satisfied.
const StubUser = 65532

// stubImage stands for every stub.
var stubImage = Image{ID: imageset.StubID, Config: v1.Config{User: strconv.Itoa(StubUser)}}

// SetStubs says which images are stubs from now on.
func (f *Feed) SetStubs(stubs config.Stubs) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.stubs = stubs
	maps.DeleteFunc(f.usedStubs, func(name string, _ bool) bool { return !stubs.Has(name) })
}

// UsedStubs returns the stubs that pods have named, as they spell them.
func (f *Feed) UsedStubs() []string {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.Sorted(maps.Keys(f.usedStubs))
}

func (f *Feed) isStub(name string) bool {
	// An id such as sha256:abc would also parse as a name with a tag, and match "*".
	if _, err := v1.NewHash(name); err == nil {
		return name == imageset.StubID
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.stubs.Has(name)
}

// handleStub tells a node whether the image of a new pod is a stub, and if so records its use.
func (f *Feed) handleStub(w http.ResponseWriter, r *http.Request) {
	name := r.FormValue("name")
	if !f.isStub(name) {
		w.WriteHeader(http.StatusNotFound)
		return
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.usedStubs[name] = true
}
