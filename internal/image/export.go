package image

import (
	"archive/tar"
	"encoding/json"
	"io"
	"os"
	"path"
	"strings"

	"github.com/distribution/reference"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/partial"
	"github.com/google/go-containerregistry/pkg/v1/types"

	"github.com/seatrial/seatrial/internal/api/imageset"
)

// contentTag returns a name whose tag is derived from the image's id. It is in the image's own
// repository, or beneath registry if that is not empty.
func contentTag(i imageset.Image, registry string) string {
	named, _ := reference.ParseNormalizedNamed(i.Name) // checked on loading
	repository := named.Name()
	if registry != "" {
		repository = strings.TrimSuffix(registry, "/") + "/" + path.Base(repository)
	}
	return repository + ":seatrial-" + i.ShortID()
}

// writeArchive writes an image as `docker save` would.
func (s *Store) writeArchive(w io.Writer, id, tag string) error {
	file, err := s.Config(id)
	if err != nil {
		return err
	}
	hash, _ := v1.NewHash(id)
	var layers []string
	for _, layer := range file.RootFS.DiffIDs {
		layers = append(layers, layer.Hex)
	}
	manifest, _ := json.Marshal([]map[string]any{{"Config": hash.Hex, "RepoTags": []string{tag}, "Layers": layers}})
	archive := tar.NewWriter(w)
	written := map[v1.Hash]bool{}
	for _, blob := range append(file.RootFS.DiffIDs, hash) {
		if written[blob] {
			continue
		}
		written[blob] = true
		if err := addFile(archive, blob.Hex, s.path(blob), 0o644); err != nil {
			return err
		}
	}
	if err := addBytes(archive, "manifest.json", manifest); err != nil {
		return err
	}
	return archive.Close()
}

// storedImage is an image of the store, as the registry client sees it.
type storedImage struct {
	store *Store
	id    v1.Hash
}

func (i storedImage) RawConfigFile() ([]byte, error)      { return os.ReadFile(i.store.path(i.id)) }
func (i storedImage) MediaType() (types.MediaType, error) { return types.DockerManifestSchema2, nil }

func (i storedImage) LayerByDiffID(id v1.Hash) (partial.UncompressedLayer, error) {
	return storedLayer{i.store, id}, nil
}

type storedLayer storedImage

func (l storedLayer) DiffID() (v1.Hash, error)             { return l.id, nil }
func (l storedLayer) Uncompressed() (io.ReadCloser, error) { return l.store.Layer(l.id.String()) }
func (l storedLayer) MediaType() (types.MediaType, error)  { return types.DockerLayer, nil }
