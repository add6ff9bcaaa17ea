package builder

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/seatrial/seatrial/internal/embedded/cri/unpack"
	"github.com/seatrial/seatrial/internal/image"
	"github.com/seatrial/seatrial/internal/sys/filelock"
)

// maxLayers is Docker's limit too. The paths of that many fit in a mount's options.
const maxLayers = 127

// stack unpacks layers, and returns the folders that show them through overlayfs, from the top down.
//
// Each layer has a folder of its own, which later builds share. Nodes merge an image's layers with hard
// links, but here that would copy the tree for each step, and gzip and its like refuse a file with several links.
func (b *builder) stack(ctx context.Context, layers []v1.Hash) ([]string, error) {
	if len(layers) > maxLayers {
		return nil, fmt.Errorf("the image has %d layers, and RUN works on at most %d; join some instructions", len(layers), maxLayers)
	}
	if b.scratch.inMemory {
		merged, err := b.merge(ctx, layers)
		return []string{merged}, err
	}
	empty := b.scratch.newPath()
	if err := os.Mkdir(empty, 0o755); err != nil {
		return nil, err
	}
	lower := []string{empty}
	for i, layer := range layers {
		dir := image.UnpackedName(layers[:i+1]) + ".diff"
		if err := b.unpackOnce(ctx, dir, layer, lower); err != nil {
			return nil, fmt.Errorf("unpacking layer %s: %w", layer, err)
		}
		short := b.scratch.newPath()
		if err := os.Symlink(filepath.Join("..", dir), short); err != nil {
			return nil, err
		}
		lower = slices.Insert(lower, 0, short)
	}
	return lower, nil
}

// unpackOnce applies a layer through overlayfs, which then marks what it deletes in the way that it reads.
func (b *builder) unpackOnce(ctx context.Context, dir string, layer v1.Hash, lower []string) error {
	lock, err := filelock.Await(ctx, filelock.File(dir+".lock"))
	if err != nil {
		return err
	}
	defer func() { _ = lock.Close() }()
	if exists(dir) {
		return nil
	}
	upper, err := b.scratch.record(lower, func(root string) error { return unpack.Apply(root, bufio.NewReader(b.read(layer))) })
	if err != nil {
		return err
	}
	return os.Rename(upper, dir)
}

// merge unpacks layers into one folder as a node does, which works on any filesystem.
func (b *builder) merge(ctx context.Context, layers []v1.Hash) (string, error) {
	base := max(len(layers)-1, 0)
	for base > 0 && !exists(image.UnpackedName(layers[:base])) {
		base--
	}
	return unpack.Root(ctx, ".", layers, base, func(layer v1.Hash) (io.ReadCloser, error) { return io.NopCloser(b.read(layer)), nil })
}

func (b *builder) read(layer v1.Hash) *io.SectionReader {
	return io.NewSectionReader(b.layers[layer], 0, math.MaxInt64)
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
