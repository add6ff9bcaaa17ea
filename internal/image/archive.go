package image

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/seatrial/seatrial/internal/project/config"
	"github.com/seatrial/seatrial/internal/project/input"
)

// opener opens a file of an archive.
type opener func(name string) (io.ReadCloser, error)

// archived is one of an archive's images.
type archived struct {
	names []string
	load  func() (foreign, error)
}

func (s *Store) buildArchive(ctx context.Context, spec config.Image) (v1.Hash, bool, error) {
	id, cached, err := s.importArchive(ctx, spec.Archive, spec.Name)
	if err != nil && ctx.Err() == nil && !errors.Is(err, errDiskFull) {
		err = input.Errorf(spec.At, "%s: %v", input.Display(spec.Archive), err)
	}
	return id, cached, err
}

func (s *Store) importArchive(ctx context.Context, file, name string) (id v1.Hash, cached bool, err error) {
	open, done, err := s.openArchive(ctx, file)
	if err != nil {
		return id, false, err
	}
	defer done()
	images, err := dockerImages(open)
	if errors.Is(err, fs.ErrNotExist) {
		images, err = s.platform.ociImages(open)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return id, false, errors.New(`it has neither manifest.json nor index.json; make it with "docker save", or use "dir" for a plain root filesystem`)
	}
	if err != nil {
		return id, false, err
	}
	chosen, err := choose(images, name)
	if err != nil {
		return id, false, err
	}
	source, err := chosen.load()
	if err != nil {
		return id, false, err
	}
	id, cached, err = s.importImage(ctx, source)
	if err != nil && strings.HasPrefix(err.Error(), "layer ") && !errors.Is(err, errDiskFull) {
		err = fmt.Errorf("the archive is corrupt: %w", err)
	}
	return id, cached, err
}

// choose takes the only image, or else the only one with the name.
func choose(images []archived, name string) (archived, error) {
	if len(images) == 1 {
		return images[0], nil
	}
	var all []string
	named := slices.DeleteFunc(slices.Clone(images), func(image archived) bool {
		all = append(all, image.names...)
		return !slices.ContainsFunc(image.names, func(own string) bool {
			_, matches := Set{{Name: name, ID: name}}.Match(own)
			return matches || strings.HasSuffix(name, ":"+own)
		})
	})
	if len(named) != 1 {
		return archived{}, fmt.Errorf(`it holds %d images (%s); make "name" that of one, or save one alone`, len(images), strings.Join(all, ", "))
	}
	return named[0], nil
}

func dockerImages(open opener) ([]archived, error) {
	var manifest []struct {
		Config           string
		RepoTags, Layers []string
	}
	if err := readJSON(open, "manifest.json", &manifest); err != nil {
		return nil, err
	}
	var images []archived
	for _, entry := range manifest {
		images = append(images, archived{names: entry.RepoTags, load: func() (foreign, error) { return filesOf(open, entry.Config, entry.Layers) }})
	}
	return images, nil
}

func (on platform) ociImages(open opener) ([]archived, error) {
	var index v1.IndexManifest
	if err := readJSON(open, "index.json", &index); err != nil {
		return nil, err
	}
	entries, err := on.choose(index.Manifests)
	var images []archived
	for _, entry := range entries {
		image := archived{load: func() (foreign, error) { return on.ociImage(open, entry) }}
		for _, key := range []string{"io.containerd.image.name", "org.opencontainers.image.ref.name"} {
			if name := entry.Annotations[key]; name != "" {
				image.names = append(image.names, name)
			}
		}
		images = append(images, image)
	}
	return images, err
}

func (on platform) ociImage(open opener, entry v1.Descriptor) (foreign, error) {
	blob := func(d v1.Descriptor) string { return path.Join("blobs", d.Digest.Algorithm, d.Digest.Hex) }
	const deepest = 8
	for range deepest {
		var document struct {
			Config            v1.Descriptor
			Layers, Manifests []v1.Descriptor
		}
		if err := readJSON(open, blob(entry), &document); err != nil {
			return foreign{}, err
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
			return foreign{}, err
		}
		entry = entries[0]
	}
	return foreign{}, errors.New("the archive is corrupt: its indexes lead to no image")
}

func filesOf(open opener, config string, layers []string) (source foreign, err error) {
	for _, name := range layers {
		source.layers = append(source.layers, func() (io.ReadCloser, error) { return open(name) })
	}
	source.config, err = readSmall(open, config)
	return source, err
}

func readSmall(open opener, name string) ([]byte, error) {
	const largest = 16 << 20
	file, err := open(name)
	if err != nil {
		return nil, fmt.Errorf("the archive is corrupt: %w", err)
	}
	defer func() { _ = file.Close() }()
	return io.ReadAll(io.LimitReader(file, largest))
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
