package image

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/seatrial/seatrial/internal/api/imageset"
	"github.com/seatrial/seatrial/internal/project/config"
	"github.com/seatrial/seatrial/internal/project/input"
)

// These annotations name an image in an OCI index.
const (
	containerdName = "io.containerd.image.name"
	ociName        = "org.opencontainers.image.ref.name"
)

// opener opens a file of an archive.
type opener func(name string) (io.ReadCloser, error)

// archivedImage is one of an archive's images.
type archivedImage struct {
	names []string
	load  func() (externalImage, error)
}

func (a archivedImage) hasName(name string) bool {
	return slices.ContainsFunc(a.names, func(own string) bool {
		_, matches := imageset.Set{{Name: name, ID: name}}.Match(own)
		// An OCI index may name an image by its tag alone.
		return matches || strings.HasSuffix(name, ":"+own)
	})
}

func (s *Store) buildArchive(ctx context.Context, spec config.Image) (result, error) {
	imported, err := s.importArchive(ctx, spec.Archive, spec.Name)
	// Any failure but an interrupt or a full disk is a fault in the user's file.
	if err != nil && ctx.Err() == nil && !errors.Is(err, errDiskFull) {
		return result{}, input.Errorf(spec.At, "%s: %v", input.Display(spec.Archive), err)
	}
	return imported, err
}

func (s *Store) importArchive(ctx context.Context, file, name string) (result, error) {
	open, done, err := s.openArchive(ctx, file)
	if err != nil {
		return result{}, err
	}
	defer done()
	images, err := s.platform.listImages(open)
	if err != nil {
		return result{}, err
	}
	chosen, err := chooseByName(images, name)
	if err != nil {
		return result{}, err
	}
	source, err := chosen.load()
	if err != nil {
		return result{}, err
	}
	imported, err := s.importImage(ctx, source)
	if _, inLayer := errors.AsType[*blobError](err); inLayer && !errors.Is(err, errDiskFull) {
		return result{}, fmt.Errorf("the archive is corrupt: %w", err)
	}
	return imported, err
}

// listImages reads an archive in Docker's format, or else in OCI's.
func (on platform) listImages(open opener) ([]archivedImage, error) {
	images, err := dockerImages(open)
	if !errors.Is(err, fs.ErrNotExist) {
		return images, err
	}
	images, err = on.ociImages(open)
	if !errors.Is(err, fs.ErrNotExist) {
		return images, err
	}
	return nil, errors.New(`it has neither manifest.json nor index.json; ` +
		`make it with "docker save", or use "dir" for a plain root filesystem`)
}

// chooseByName takes the only image, or else the only one with the name.
func chooseByName(images []archivedImage, name string) (archivedImage, error) {
	if len(images) == 1 {
		return images[0], nil
	}
	var all []string
	var named []archivedImage
	for _, image := range images {
		all = append(all, image.names...)
		if image.hasName(name) {
			named = append(named, image)
		}
	}
	if len(named) != 1 {
		return archivedImage{}, fmt.Errorf(`it holds %d images (%s); make "name" that of one, or save one alone`,
			len(images), strings.Join(all, ", "))
	}
	return named[0], nil
}

func dockerImages(open opener) ([]archivedImage, error) {
	var manifest []dockerManifest
	if err := readJSON(open, "manifest.json", &manifest); err != nil {
		return nil, err
	}
	var images []archivedImage
	for _, entry := range manifest {
		load := func() (externalImage, error) { return filesOf(open, entry.Config, entry.Layers) }
		images = append(images, archivedImage{names: entry.RepoTags, load: load})
	}
	return images, nil
}

func (on platform) ociImages(open opener) ([]archivedImage, error) {
	var index v1.IndexManifest
	if err := readJSON(open, "index.json", &index); err != nil {
		return nil, err
	}
	entries, err := on.choose(index.Manifests)
	if err != nil {
		return nil, err
	}
	var images []archivedImage
	for _, entry := range entries {
		image := archivedImage{load: func() (externalImage, error) { return on.ociImage(open, entry) }}
		for _, key := range []string{containerdName, ociName} {
			if name := entry.Annotations[key]; name != "" {
				image.names = append(image.names, name)
			}
		}
		images = append(images, image)
	}
	return images, nil
}

// ociImage follows nested indexes down to the image for the platform.
func (on platform) ociImage(open opener, entry v1.Descriptor) (externalImage, error) {
	blob := func(d v1.Descriptor) string { return blobName(d.Digest) }
	for range maxIndexDepth {
		var document struct {
			Config            v1.Descriptor
			Layers, Manifests []v1.Descriptor
		}
		if err := readJSON(open, blob(entry), &document); err != nil {
			return externalImage{}, err
		}
		if len(document.Manifests) == 0 {
			var layers []string
			for _, layer := range document.Layers {
				layers = append(layers, blob(layer))
			}
			return filesOf(open, blob(document.Config), layers)
		}
		entries, err := on.choose(document.Manifests)
		if err != nil {
			return externalImage{}, err
		}
		entry = entries[0]
	}
	return externalImage{}, errors.New("the archive is corrupt: its indexes lead to no image")
}

func filesOf(open opener, configName string, layerNames []string) (externalImage, error) {
	data, err := readSmall(open, configName)
	if err != nil {
		return externalImage{}, err
	}
	source := externalImage{config: data}
	for _, name := range layerNames {
		source.layers = append(source.layers, func(context.Context) (io.ReadCloser, error) { return open(name) })
	}
	return source, nil
}

func readSmall(open opener, name string) ([]byte, error) {
	file, err := open(name)
	if err != nil {
		return nil, fmt.Errorf("the archive is corrupt: %w", err)
	}
	defer func() { _ = file.Close() }()
	return io.ReadAll(io.LimitReader(file, maxDocumentSize))
}

func readJSON(open opener, name string, into any) error {
	data, err := readSmall(open, name)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(data, into); err != nil {
		return fmt.Errorf("the archive is corrupt: %s: %w", name, err)
	}
	return nil
}
