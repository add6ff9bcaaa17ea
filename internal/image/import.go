package image

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/sync/errgroup"
)

const (
	parallelLayers = 3
	// maxIndexDepth bounds indexes within indexes, and maxDocumentSize what is read into memory.
	maxIndexDepth   = 8
	maxDocumentSize = 16 << 20
)

// externalImage is an image in a registry or an archive.
type externalImage struct {
	config []byte
	// layers may be compressed.
	layers []func(context.Context) (io.ReadCloser, error)
}

// blobError is a failure to import a layer of an image, or its configuration.
type blobError struct {
	what string
	err  error
}

func (e *blobError) Error() string { return e.what + ": " + e.err.Error() }
func (e *blobError) Unwrap() error { return e.err }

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
				return &blobError{what: fmt.Sprintf("layer %d of %d", i+1, len(source.layers)), err: err}
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return result{}, err
	}
	return s.put(bytesContent(source.config))
}

func (s *Store) importLayer(ctx context.Context, want v1.Hash, open func(context.Context) (io.ReadCloser, error)) error {
	// Whoever needs the same layer meanwhile waits for this copy.
	unlock, err := s.lock(ctx, "layer-"+want.Hex, exclusive)
	if err != nil {
		return err
	}
	defer unlock()
	if s.has(want) {
		return nil
	}
	layer, err := open(ctx)
	if err != nil {
		return err
	}
	defer func() { _ = layer.Close() }()
	return s.write(want, func(w io.Writer) error {
		source := &stickyReader{reader: layer}
		err := decompress(ctx, w, source)
		_, isDisk := errors.AsType[*fs.PathError](err)
		switch {
		case err == nil || isDisk || ctx.Err() != nil:
			return err
		case source.err != nil && !errors.Is(source.err, io.EOF):
			return source.err
		}
		return fmt.Errorf("%w (%w)", errDigest, err)
	})
}

// stickyReader keeps its first error, by which a failed read is told from content that cannot be decompressed.
type stickyReader struct {
	reader io.Reader
	err    error
}

func (s *stickyReader) Read(p []byte) (n int, _ error) {
	if s.err != nil {
		return 0, s.err
	}
	n, s.err = s.reader.Read(p)
	return n, s.err
}

// compression returns "gzip", "zstd" or nothing, by how a stream starts.
func compression(start []byte) string {
	switch {
	case bytes.HasPrefix(start, []byte{0x1f, 0x8b}):
		return "gzip"
	case bytes.HasPrefix(start, []byte{0x28, 0xb5, 0x2f, 0xfd}):
		return "zstd"
	case len(start) >= 4 && start[0]&0xf0 == 0x50 && bytes.HasPrefix(start[1:], []byte{0x2a, 0x4d, 0x18}):
		return "zstd" // a skippable frame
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
		// With more, it would read ahead in a goroutine, and Close would wait for that.
		reader, err := zstd.NewReader(buffered, zstd.WithDecoderConcurrency(1))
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
