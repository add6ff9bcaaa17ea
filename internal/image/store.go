// Package image builds a project's images and keeps them in a store that is
// addressed by content.
package image

import (
	"bufio"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"

	v1 "github.com/google/go-containerregistry/pkg/v1"
)

// Store holds images' configurations and uncompressed layers. Any number of
// processes may share one.
type Store struct{ dir string }

// OpenStore returns the store in seatrial's cache folder.
func OpenStore(cache string) *Store {
	return &Store{dir: filepath.Join(cache, "images", "v1")}
}

// Config returns the configuration of the image with an id.
func (s *Store) Config(id string) (*v1.ConfigFile, error) {
	blob, err := s.open(id)
	if err != nil {
		return nil, err
	}
	defer func() { _ = blob.Close() }()
	return v1.ParseConfigFile(blob)
}

// Layer returns a layer as an uncompressed tar stream.
func (s *Store) Layer(id string) (io.ReadCloser, error) { return s.open(id) }

// Size returns the bytes that layers take up.
func (s *Store) Size(layers []v1.Hash) int64 {
	var size int64
	for _, layer := range layers {
		if info, err := os.Stat(s.path(layer)); err == nil {
			size += info.Size()
		}
	}
	return size
}

func (s *Store) open(id string) (*os.File, error) {
	hash, err := v1.NewHash(id)
	if err != nil {
		return nil, err
	}
	return os.Open(s.path(hash))
}

func (s *Store) path(hash v1.Hash) string {
	return filepath.Join(s.dir, "blobs", hash.Algorithm, hash.Hex)
}

// content writes the same bytes each time that it is called.
type content func(io.Writer) error

// putImage stores an image and reports whether all of it was there already.
func (s *Store) putImage(config v1.Config, layers ...content) (id v1.Hash, cached bool, err error) {
	file := v1.ConfigFile{OS: "linux", Architecture: runtime.GOARCH, Config: config, RootFS: v1.RootFS{Type: "layers"}}
	for _, layer := range layers {
		hash, _, err := s.put(layer)
		if err != nil {
			return v1.Hash{}, false, err
		}
		file.RootFS.DiffIDs = append(file.RootFS.DiffIDs, hash)
	}
	return s.put(func(w io.Writer) error { return json.NewEncoder(w).Encode(file) })
}

// put hashes before it writes, since most blobs are already there.
func (s *Store) put(write content) (hash v1.Hash, cached bool, err error) {
	if hash, err = digest(write, io.Discard); err != nil {
		return hash, false, err
	}
	if _, err := os.Stat(s.path(hash)); err == nil {
		return hash, true, nil
	}
	dir := filepath.Dir(s.path(hash))
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return hash, false, fmt.Errorf("making the image cache: %w", err)
	}
	partial, err := os.CreateTemp(dir, "partial-")
	if err != nil {
		return hash, false, fmt.Errorf("writing to the image cache: %w", err)
	}
	defer func() { _ = os.Remove(partial.Name()) }()
	// The source may have changed meanwhile, so the name comes from what was written.
	hash, err = digest(write, partial)
	if err := errors.Join(err, partial.Close()); err != nil {
		return hash, false, err
	}
	return hash, false, os.Rename(partial.Name(), s.path(hash))
}

func digest(write content, copyTo io.Writer) (v1.Hash, error) {
	sum := sha256.New()
	buffered := bufio.NewWriterSize(io.MultiWriter(sum, copyTo), 256<<10)
	err := errors.Join(write(buffered), buffered.Flush())
	return v1.Hash{Algorithm: "sha256", Hex: hex.EncodeToString(sum.Sum(nil))}, err
}
