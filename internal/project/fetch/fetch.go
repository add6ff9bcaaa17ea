// Package fetch gets the sources that are not among the project's own files:
// URLs, which it caches, and paths in Go modules.
package fetch

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/project/config"
	"github.com/seatrial/seatrial/internal/project/input"
	"github.com/seatrial/seatrial/internal/sys/atomicfile"
)

// Fetcher downloads into a cache, and looks into the project's Go modules.
type Fetcher struct {
	// Cache is seatrial's cache folder, and Project the project's.
	Cache, Project string
	Emit           event.Sink
}

// URL returns what is at a path's address. A copy with the right checksum needs
// no network. Without a checksum, the copy serves when the server cannot be reached.
func (f Fetcher) URL(ctx context.Context, path config.Path) (data []byte, shown string, err error) {
	address, err := input.ParseURL(path.Name, path.At)
	if err != nil {
		return nil, "", err
	}
	shown = input.Redacted(address)
	cached, isCached := f.Cached(path.Name)
	if isCached && path.SHA256 == sum(cached) {
		return cached, shown, nil
	}
	data, err = input.Download(ctx, address)
	switch {
	case ctx.Err() != nil:
		return nil, shown, context.Cause(ctx)
	case errors.Is(err, input.ErrUnreachable) && isCached && path.SHA256 == "":
		f.Emit(event.Warning{Text: shown + " cannot be reached; using the copy from an earlier run"})
		return cached, shown, nil
	case errors.Is(err, input.ErrUnreachable):
		return nil, shown, fmt.Errorf("%s: %w", path.At, err)
	case err != nil:
		return nil, shown, input.Errorf(path.At, "%v; check the address", err)
	case path.SHA256 != "" && sum(data) != path.SHA256:
		const mismatch = "the checksum of %s is %s, not %s; it has changed, or the checksum is wrong"
		return nil, shown, input.Errorf(path.At, mismatch, shown, sum(data), path.SHA256)
	}
	f.Store(path.Name, data)
	return data, shown, nil
}

// Warn reports a likely mistake in a source.
func (f Fetcher) Warn(warning error) { f.Emit(event.Warning{Text: warning.Error()}) }

// Reader reads sources as kubectl and Helm do, and warns of what they let pass.
func (f Fetcher) Reader() input.Reader { return input.Reader{Warn: f.Warn, JSONStreams: true} }

// Release is URL for an address whose content never changes.
func (f Fetcher) Release(ctx context.Context, path config.Path) (data []byte, shown string, err error) {
	if cached, isCached := f.Cached(path.Name); isCached && path.SHA256 == "" {
		path.SHA256 = sum(cached)
	}
	return f.URL(ctx, path)
}

// Cached returns what was stored under a key.
func (f Fetcher) Cached(key string) ([]byte, bool) {
	data, err := os.ReadFile(f.file(key))
	return data, err == nil
}

// Store caches data under a key. A failure only means another download, so it is ignored.
func (f Fetcher) Store(key string, data []byte) {
	_ = os.MkdirAll(Dir(f.Cache), 0o700)
	_ = atomicfile.Replace(f.file(key), data)
}

// Dir is the folder of downloads in a cache.
func Dir(cache string) string { return filepath.Join(cache, "downloads", "v1") }

func (f Fetcher) file(key string) string { return filepath.Join(Dir(f.Cache), sum([]byte(key))) }

func sum(data []byte) string { return fmt.Sprintf("%x", sha256.Sum256(data)) }
