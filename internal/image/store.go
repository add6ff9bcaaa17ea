// Package image builds, imports and pulls container images, keeps them in a content-addressed
// store in seatrial's cache, and loads them into nodes or pushes them to a registry.
package image

import (
	"bufio"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"sync"
	"time"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/remote"

	"github.com/seatrial/seatrial/internal/sys/atomicfile"
	"github.com/seatrial/seatrial/internal/sys/loadaware"
)

// Store holds images' configurations and uncompressed layers. Any number of
// processes may share one: a blob appears whole or not at all.
type Store struct {
	cache, dir string
	platform   platform
	// Tests replace these.
	network             http.RoundTripper
	firstRetry, silence time.Duration
	// stretch lengthens a limit on an overloaded machine.
	stretch func(time.Duration) time.Duration

	mu    sync.Mutex
	lease *os.File
	held  map[v1.Hash]bool
}

// Dir is the store's folder in a cache.
func Dir(cache string) string { return filepath.Join(cache, "images", "v1") }

// OpenStore returns the store in seatrial's cache folder.
func OpenStore(cache string) *Store {
	return &Store{
		cache: cache, dir: Dir(cache), held: map[v1.Hash]bool{}, platform: native,
		network: remote.DefaultTransport, firstRetry: firstRetry, silence: pullSilence, stretch: loadaware.Stretch,
	}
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

// isComplete reports whether an image is there with all of its layers.
func (s *Store) isComplete(id v1.Hash) bool {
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

// content writes a blob. It must write the same bytes each time that it is called.
type content func(io.Writer) error

func bytesContent(data []byte) content {
	return func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	}
}

// result is a blob that is in the store. The id of an image is that of its configuration.
type result struct {
	id v1.Hash
	// cached says that the store had it already.
	cached bool
}

// putImage stores an image that has the given layers on top of those in file.
func (s *Store) putImage(file v1.ConfigFile, layers ...content) (result, error) {
	for _, layer := range layers {
		blob, err := s.put(layer)
		if err != nil {
			return result{}, err
		}
		file.RootFS.DiffIDs = append(file.RootFS.DiffIDs, blob.id)
	}
	return s.put(func(w io.Writer) error { return json.NewEncoder(w).Encode(file) })
}

// put hashes before it writes, since most blobs are already there.
func (s *Store) put(write content) (result, error) {
	hash, err := digest(write, io.Discard)
	if err != nil {
		return result{}, err
	}
	if s.has(hash) {
		return result{id: hash, cached: true}, nil
	}
	return result{id: hash}, s.write(hash, write)
}

var errDigest = errors.New("its content does not match its digest")

// write stores a blob, provided that it has the hash.
func (s *Store) write(want v1.Hash, write content) error {
	return s.replace(s.path(want), func(file io.Writer) error {
		got, err := digest(write, file)
		if err != nil {
			return err
		}
		if got != want {
			return errDigest
		}
		return nil
	})
}

// partialPrefix starts the name of whatever is still being written.
const partialPrefix = "partial-"

// replace writes a file under another name and then renames it. The caller holds the store's lock.
func (s *Store) replace(path string, write content) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return s.explainDisk(err)
	}
	partial, err := os.CreateTemp(filepath.Dir(path), partialPrefix)
	if err != nil {
		return s.explainDisk(err)
	}
	defer func() { _ = os.Remove(partial.Name()) }()
	writeErr := write(partial)
	if err := errors.Join(writeErr, partial.Close()); err != nil {
		return s.explainDisk(err)
	}
	return s.explainDisk(os.Rename(partial.Name(), path))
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
	if err := write(buffered); err != nil {
		return v1.Hash{}, err
	}
	if err := buffered.Flush(); err != nil {
		return v1.Hash{}, err
	}
	return v1.Hash{Algorithm: "sha256", Hex: hex.EncodeToString(sum.Sum(nil))}, nil
}

// keyOf hashes text into a short name for a file or a tag.
func keyOf(format string, args ...any) string {
	sum := sha256.Sum256(fmt.Appendf(nil, format, args...))
	return hex.EncodeToString(sum[:16])
}
