package imagefeed

import (
	"maps"
	"slices"

	"github.com/distribution/reference"

	"github.com/seatrial/seatrial/internal/api/imageset"
)

// Reference returns the image's name with a digest, for the imageID of a container that asked for it by name.
// A pulled image has the digest of its manifest. A built one has no manifest, and has its id in that place.
func (i *Image) Reference(name string) string {
	named, err := reference.ParseNormalizedNamed(name)
	if err != nil || name == i.ID || i.ID == imageset.StubID || i.ID == imageset.HostID {
		return i.ID
	}
	if pinned, isPinned := named.(reference.Digested); isPinned {
		return named.Name() + "@" + pinned.Digest().String()
	}
	if digest, isPulled := i.Digests[named.Name()]; isPulled {
		return named.Name() + "@" + digest
	}
	return named.Name() + "@" + i.ID
}

// rememberDigest notes the manifest that a name stood for when it was pulled.
func (f *Feed) rememberDigest(name, id string) {
	named, err := reference.ParseNormalizedNamed(name)
	digest, known := f.store.PulledDigest(name, id)
	if err != nil || !known {
		return
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.digests[id] == nil {
		f.digests[id] = map[string]string{}
	}
	f.digests[id][named.Name()] = digest
}

func (f *Feed) digestsOf(id string) map[string]string {
	f.mu.Lock()
	defer f.mu.Unlock()
	return maps.Clone(f.digests[id])
}

// matchBuilt also knows a built image by its Reference, since an operator may start pods from its own imageID.
func matchBuilt(built imageset.Set, name string) (imageset.Image, bool) {
	parsed, _ := reference.ParseNormalizedNamed(name)
	pinned, isPinned := parsed.(reference.Digested)
	if !isPinned {
		return built.Match(name)
	}
	i := slices.IndexFunc(built, func(image imageset.Image) bool { return image.ID == pinned.Digest().String() })
	if i < 0 {
		return imageset.Image{}, false
	}
	return built[i], true
}
