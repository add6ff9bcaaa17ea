package image

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"context"
	"fmt"
	"io"
	"slices"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/sync/errgroup"
)

const parallelLayers = 3

// externalImage is an image in a registry or an archive.
type externalImage struct {
	config []byte
	// layers may be compressed.
	layers []func() (io.ReadCloser, error)
}

// layerError is a failure to import one of an image's layers.
type layerError struct {
	number, total int
	err           error
}

func (e *layerError) Error() string {
	return fmt.Sprintf("layer %d of %d: %v", e.number, e.total, e.err)
}
func (e *layerError) Unwrap() error { return e.err }

// importImage copies what the store lacks. The configuration goes last, so that
// an image is never there without its layers.
func (s *Store) importImage(ctx context.Context, source externalImage) (result, error) {
	file, err := v1.ParseConfigFile(bytes.NewReader(source.config))
	switch {
	case err != nil:
		return result{}, fmt.Errorf("its configuration is corrupt: %w", err)
	case !s.platform.runs(file.Platform()):
		return result{}, s.platform.mismatchError([]string{file.Platform().String()})
	case len(file.RootFS.DiffIDs) != len(source.layers):
		return result{}, fmt.Errorf("it is corrupt or not a container image: it has %d layers, and its configuration lists %d",
			len(source.layers), len(file.RootFS.DiffIDs))
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelLayers)
	for i, want := range file.RootFS.DiffIDs {
		isRepeat := slices.Index(file.RootFS.DiffIDs, want) < i
		if isRepeat || s.has(want) {
			continue
		}
		group.Go(func() error {
			if err := s.importLayer(ctx, want, source.layers[i]); err != nil {
				return &layerError{number: i + 1, total: len(source.layers), err: err}
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return result{}, err
	}
	return s.put(bytesContent(source.config))
}

func (s *Store) importLayer(ctx context.Context, want v1.Hash, open func() (io.ReadCloser, error)) error {
	// Whoever needs the same layer meanwhile waits for this copy.
	unlock, err := s.lock(ctx, "layer-"+want.Hex, exclusive)
	if err != nil {
		return err
	}
	defer unlock()
	if s.has(want) {
		return nil
	}
	layer, err := open()
	if err != nil {
		return err
	}
	defer func() { _ = layer.Close() }()
	return s.write(want, func(w io.Writer) error { return decompress(ctx, w, layer) })
}

// compression returns "gzip", "zstd" or nothing, by how a stream starts.
func compression(start []byte) string {
	switch {
	case bytes.HasPrefix(start, []byte{0x1f, 0x8b}):
		return "gzip"
	case bytes.HasPrefix(start, []byte{0x28, 0xb5, 0x2f, 0xfd}):
		return "zstd"
	}
	return ""
}

func decompress(ctx context.Context, w io.Writer, r io.Reader) error {
	buffered := bufio.NewReaderSize(contextReader{ctx, r}, 256<<10)
	start, _ := buffered.Peek(4)
	var plain io.Reader = buffered
	switch compression(start) {
	case "gzip":
		reader, err := gzip.NewReader(buffered)
		if err != nil {
			return err
		}
		plain = reader
	case "zstd":
		reader, err := zstd.NewReader(buffered)
		if err != nil {
			return err
		}
		defer reader.Close()
		plain = reader
	}
	_, err := io.Copy(w, plain)
	return err
}

// contextReader stops reading when its context ends.
type contextReader struct {
	ctx    context.Context
	reader io.Reader
}

func (c contextReader) Read(p []byte) (int, error) {
	if c.ctx.Err() != nil {
		return 0, context.Cause(c.ctx)
	}
	return c.reader.Read(p)
}
