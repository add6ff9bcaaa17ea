// Package image builds, imports and pulls images, and keeps them in a store that
// is addressed by content.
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
	"sync"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/seatrial/seatrial/internal/sys/atomicfile"
)

// Store holds images' configurations and uncompressed layers. Any number of
// processes may share one: a blob appears whole or not at all.
type Store struct {
	cache, dir string
	platform   platform

	mu    sync.Mutex
	lease *os.File
	held  map[v1.Hash]bool
}

// Dir is the store's folder in a cache.
func Dir(cache string) string { return filepath.Join(cache, "images", "v1") }

// OpenStore returns the store in seatrial's cache folder.
func OpenStore(cache string) *Store {
	return &Store{cache: cache, dir: Dir(cache), held: map[v1.Hash]bool{}, platform: native}
}

// BuildFor makes later builds and pulls be for nodes of an architecture.
func (s *Store) BuildFor(architecture string) {
	s.platform = platform{OS: "linux", Architecture: architecture}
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

func (s *Store) has(hash v1.Hash) bool {
	_, err := os.Stat(s.path(hash))
	return err == nil
}

// whole reports whether an image is there with all of its layers.
func (s *Store) whole(id v1.Hash) bool {
	file, err := s.Config(id.String())
	if err != nil {
		return false
	}
	for _, layer := range file.RootFS.DiffIDs {
		if !s.has(layer) {
			return false
		}
	}
	return true
}

// content writes the same bytes each time that it is called.
type content func(io.Writer) error

// putImage stores file with more layers on top, and reports whether that image
// was there already.
func (s *Store) putImage(file v1.ConfigFile, layers ...content) (id v1.Hash, cached bool, err error) {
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
	if hash, err = digest(write, io.Discard); err != nil || s.has(hash) {
		return hash, err == nil, err
	}
	return hash, false, s.write(hash, write)
}

var errDigest = errors.New("its content does not match its digest")

// write stores a blob, provided that it has the hash.
func (s *Store) write(want v1.Hash, write content) error {
	return s.replace(s.path(want), func(file io.Writer) error {
		got, err := digest(write, file)
		if err == nil && got != want {
			return errDigest
		}
		return err
	})
}

func (s *Store) replace(path string, write content) (err error) {
	defer func() { err = s.explainDisk(err) }()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	partial, err := os.CreateTemp(filepath.Dir(path), "partial-")
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(partial.Name()) }()
	if err := errors.Join(write(partial), partial.Close()); err != nil {
		return err
	}
	return os.Rename(partial.Name(), path)
}

var errDiskFull = errors.New("no space left on device")

func (s *Store) explainDisk(err error) error {
	if atomicfile.IsFullDisk(err) {
		return fmt.Errorf("%w: the disk that holds %s is full; free some, or run `seatrial cache prune`", errDiskFull, s.cache)
	}
	return err
}

func digest(write content, copyTo io.Writer) (v1.Hash, error) {
	sum := sha256.New()
	buffered := bufio.NewWriterSize(io.MultiWriter(sum, copyTo), 256<<10)
	err := write(buffered)
	if err == nil {
		err = buffered.Flush()
	}
	return v1.Hash{Algorithm: "sha256", Hex: hex.EncodeToString(sum.Sum(nil))}, err
}

// keyOf names a file after any text.
func keyOf(format string, args ...any) string {
	sum := sha256.Sum256(fmt.Appendf(nil, format, args...))
	return hex.EncodeToString(sum[:16])
}
