package image

import (
	"bufio"
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"fmt"
	"io"
	"runtime"
	"slices"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/sync/errgroup"
)

const layersAtOnce = 3

// platform is that of a cluster's nodes.
type platform v1.Platform

var native = platform{OS: "linux", Architecture: runtime.GOARCH}

func (on platform) String() string { return v1.Platform(on).String() }

// foreign is an image in a registry or an archive.
type foreign struct {
	config []byte
	// layers may be compressed.
	layers []func() (io.ReadCloser, error)
}

// importImage copies what the store lacks. The configuration goes last, so that
// an image is never there without its layers.
func (s *Store) importImage(ctx context.Context, source foreign) (id v1.Hash, cached bool, err error) {
	file, err := v1.ParseConfigFile(bytes.NewReader(source.config))
	switch {
	case err != nil:
		return id, false, fmt.Errorf("its configuration is corrupt: %w", err)
	case !s.platform.runs(file.Platform()):
		return id, false, s.platform.refuse([]string{file.Platform().String()})
	case len(file.RootFS.DiffIDs) != len(source.layers):
		return id, false, fmt.Errorf("it is corrupt or not a container image: it has %d layers, and its configuration lists %d", len(source.layers), len(file.RootFS.DiffIDs))
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(layersAtOnce)
	for i, want := range file.RootFS.DiffIDs {
		if s.has(want) || slices.Index(file.RootFS.DiffIDs, want) < i {
			continue
		}
		group.Go(func() error {
			if err := s.importLayer(ctx, want, source.layers[i]); err != nil {
				return fmt.Errorf("layer %d of %d: %w", i+1, len(source.layers), err)
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return id, false, err
	}
	return s.put(func(w io.Writer) error {
		_, err := w.Write(source.config)
		return err
	})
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
	buffered := bufio.NewReaderSize(cancellable{ctx, r}, 256<<10)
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

type cancellable struct {
	ctx    context.Context
	reader io.Reader
}

func (c cancellable) Read(p []byte) (int, error) {
	if c.ctx.Err() != nil {
		return 0, context.Cause(c.ctx)
	}
	return c.reader.Read(p)
}

// runs accepts an image that does not say.
func (on platform) runs(p *v1.Platform) bool {
	return p == nil || cmp.Or(p.OS, on.OS) == on.OS && cmp.Or(p.Architecture, on.Architecture) == on.Architecture
}

func (on platform) refuse(offered []string) error {
	offered = slices.DeleteFunc(offered, func(name string) bool { return name == "unknown/unknown" })
	return fmt.Errorf("it is for the platform %s, and the cluster is %s; build it for that", strings.Join(offered, ", "), on)
}

// choose returns the entries of an index that could run.
func (on platform) choose(entries []v1.Descriptor) ([]v1.Descriptor, error) {
	var fitting []v1.Descriptor
	var offered []string
	for _, entry := range entries {
		if on.runs(entry.Platform) {
			fitting = append(fitting, entry)
		} else {
			offered = append(offered, entry.Platform.String())
		}
	}
	if len(fitting) == 0 {
		return nil, on.refuse(offered)
	}
	return fitting, nil
}
