package image

import (
	"archive/tar"
	"bytes"
	"context"
	"encoding/json"
	"io"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/distribution/reference"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/types"

	"github.com/seatrial/seatrial/internal/api/imageset"
)

// ImportArchive adds all images of an archive in Docker's or OCI's format, and holds them. It returns an
// entry for each name, as NormalizeName spells it, and one with no name for an image that has none.
func (s *Store) ImportArchive(ctx context.Context, file string) (imageset.Set, error) {
	unlock, err := s.lock(ctx, storeLock, shared)
	if err != nil {
		return nil, err
	}
	defer unlock()
	open, done, err := s.openArchive(ctx, file)
	if err != nil {
		return nil, err
	}
	defer done()
	archived, err := s.platform.listImages(open)
	if err != nil {
		return nil, err
	}
	var images imageset.Set
	for _, entry := range archived {
		source, err := entry.load()
		if err != nil {
			return nil, err
		}
		imported, err := s.addAndHold(ctx, func() (result, error) { return s.importImage(ctx, source) })
		if err != nil {
			return nil, err
		}
		for _, name := range entry.fullNames() {
			images = append(images, imageset.Image{Name: name, ID: imported.id.String()})
		}
	}
	return images, nil
}

// fullNames returns one empty name if there is no other.
func (a archivedImage) fullNames() []string {
	var names []string
	for _, written := range a.names {
		name, err := NormalizeName(written)
		// An OCI index may name an image by its tag alone.
		if err == nil && strings.ContainsAny(written, ":/") && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	if len(names) == 0 {
		return []string{""}
	}
	return names
}

// Save writes images as today's `docker save` does: as an OCI layout that also has Docker's manifest.json.
func (s *Store) Save(w io.Writer, images []Tag) error {
	layout := &layoutWriter{store: s, archive: tar.NewWriter(w), written: map[v1.Hash]bool{}}
	var ids []string
	names := map[string][]reference.NamedTagged{}
	for _, image := range images {
		if !slices.Contains(ids, image.ID) {
			ids = append(ids, image.ID)
		}
		named, _ := reference.ParseNormalizedNamed(image.Name)
		if tagged, isTagged := named.(reference.NamedTagged); isTagged && !slices.Contains(names[image.ID], tagged) {
			names[image.ID] = append(names[image.ID], tagged)
		}
	}
	for _, id := range ids {
		if err := layout.addImage(id, names[id]); err != nil {
			return err
		}
	}
	return layout.finish()
}

// dockerManifest is an entry of manifest.json.
type dockerManifest struct {
	Config           string
	RepoTags, Layers []string
}

type layoutWriter struct {
	store   *Store
	archive *tar.Writer
	written map[v1.Hash]bool
	index   []v1.Descriptor
	docker  []dockerManifest
}

func blobName(hash v1.Hash) string { return path.Join("blobs", hash.Algorithm, hash.Hex) }

func (l *layoutWriter) addImage(id string, names []reference.NamedTagged) error {
	file, err := l.store.Config(id)
	if err != nil {
		return err
	}
	hash, _ := v1.NewHash(id) // Config has checked it.
	manifest := v1.Manifest{SchemaVersion: 2, MediaType: types.OCIManifestSchema1, Layers: []v1.Descriptor{}}
	if manifest.Config, err = l.addBlob(hash, types.OCIConfigJSON); err != nil {
		return err
	}
	entry := dockerManifest{Config: blobName(hash), Layers: []string{}}
	for _, layer := range file.RootFS.DiffIDs {
		descriptor, err := l.addBlob(layer, types.OCIUncompressedLayer)
		if err != nil {
			return err
		}
		manifest.Layers = append(manifest.Layers, descriptor)
		entry.Layers = append(entry.Layers, blobName(layer))
	}
	descriptor, err := l.addManifest(manifest)
	if err != nil {
		return err
	}
	descriptor.Platform = file.Platform()
	if len(names) == 0 {
		l.index = append(l.index, descriptor)
	}
	for _, name := range names {
		descriptor.Annotations = map[string]string{containerdName: name.String(), ociName: name.Tag()}
		l.index = append(l.index, descriptor)
		entry.RepoTags = append(entry.RepoTags, reference.FamiliarString(name))
	}
	l.docker = append(l.docker, entry)
	return nil
}

func (l *layoutWriter) addBlob(hash v1.Hash, mediaType types.MediaType) (v1.Descriptor, error) {
	info, err := os.Stat(l.store.path(hash))
	if err != nil {
		return v1.Descriptor{}, err
	}
	descriptor := v1.Descriptor{MediaType: mediaType, Digest: hash, Size: info.Size()}
	if l.written[hash] {
		return descriptor, nil
	}
	l.written[hash] = true
	return descriptor, addFile(l.archive, blobName(hash), l.store.path(hash), 0o644)
}

func (l *layoutWriter) addManifest(manifest v1.Manifest) (v1.Descriptor, error) {
	data, err := json.Marshal(manifest)
	if err != nil {
		return v1.Descriptor{}, err
	}
	hash, size, err := v1.SHA256(bytes.NewReader(data))
	if err != nil {
		return v1.Descriptor{}, err
	}
	return v1.Descriptor{MediaType: manifest.MediaType, Digest: hash, Size: size}, addBytes(l.archive, blobName(hash), data)
}

func (l *layoutWriter) finish() error {
	for _, file := range []struct {
		name    string
		content any
	}{
		{"index.json", v1.IndexManifest{SchemaVersion: 2, MediaType: types.OCIImageIndex, Manifests: l.index}},
		{"manifest.json", l.docker},
		{"oci-layout", map[string]string{"imageLayoutVersion": "1.0.0"}},
	} {
		data, err := json.Marshal(file.content)
		if err != nil {
			return err
		}
		if err := addBytes(l.archive, file.name, data); err != nil {
			return err
		}
	}
	return l.archive.Close()
}
