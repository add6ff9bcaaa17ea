// Package unpack turns an image's layers into one folder that containers share.
// The layers are merged here, not by the overlay mount, because its marks for
// deleted files cannot be stored on every filesystem that may hold the cache.
package unpack

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/seatrial/seatrial/internal/image"
	"github.com/seatrial/seatrial/internal/sys/filelock"
)

// Root returns the folder under cache that holds the layers, and makes it if
// need be. Any number of processes may share the cache. The first base layers
// get a folder of their own, which is quick to build on again.
func Root(ctx context.Context, cache string, layers []v1.Hash, base int, open func(v1.Hash) (io.ReadCloser, error)) (string, error) {
	root := filepath.Join(cache, image.UnpackedName(layers))
	if exists(root) {
		return root, nil
	}
	lock, err := filelock.Await(ctx, filelock.File(root+".lock"))
	if err != nil {
		return "", err
	}
	defer func() { _ = lock.Close() }()
	if exists(root) {
		return root, nil
	}
	var beneath string
	if base > 0 {
		if beneath, err = Root(ctx, cache, layers[:base], 0, open); err != nil {
			return "", err
		}
	}
	partial := root + ".partial"
	if err := build(partial, beneath, layers[base:], open); err != nil {
		_ = os.RemoveAll(partial)
		return "", err
	}
	return root, os.Rename(partial, root)
}

func build(root, beneath string, layers []v1.Hash, open func(v1.Hash) (io.ReadCloser, error)) error {
	// A killed process may have left a partial folder.
	if err := os.RemoveAll(root); err != nil {
		return err
	}
	if err := os.Mkdir(root, 0o755); err != nil {
		return err
	}
	if beneath != "" {
		if err := linkTree(beneath, root); err != nil {
			return err
		}
	}
	for _, id := range layers {
		if err := applyLayer(root, id, open); err != nil {
			return fmt.Errorf("unpacking layer %s: %w", id, err)
		}
	}
	return nil
}

func applyLayer(root string, id v1.Hash, open func(v1.Hash) (io.ReadCloser, error)) error {
	layer, err := open(id)
	if err != nil {
		return err
	}
	defer func() { _ = layer.Close() }()
	return Apply(root, layer)
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
