// Package unpack turns an image's layers into one folder that containers share.
// The layers are merged here, not by the overlay mount, because its marks for
// deleted files cannot be stored on every filesystem that may hold the cache.
package unpack

import (
	"fmt"
	"io"
	"os"
	"path/filepath"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"golang.org/x/sys/unix"

	"github.com/seatrial/seatrial/internal/image"
)

// Root returns the folder under cache that holds the layers, and makes it if
// need be. Any number of processes may share the cache. The first base layers
// get a folder of their own, which is quick to build on again.
func Root(cache string, layers []v1.Hash, base int, open func(v1.Hash) (io.ReadCloser, error)) (string, error) {
	root := filepath.Join(cache, image.UnpackedName(layers))
	if exists(root) {
		return root, nil
	}
	lock, err := os.OpenFile(root+".lock", os.O_CREATE|os.O_RDONLY, 0o644)
	if err != nil {
		return "", err
	}
	defer func() { _ = lock.Close() }()
	if err := unix.Flock(int(lock.Fd()), unix.LOCK_EX); err != nil {
		return "", err
	}
	if exists(root) {
		return root, nil
	}
	var beneath string
	if base > 0 {
		if beneath, err = Root(cache, layers[:base], 0, open); err != nil {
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
	// A killed process may have left its half.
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
		layer, err := open(id)
		if err == nil {
			err = Apply(root, layer)
			_ = layer.Close()
		}
		if err != nil {
			return fmt.Errorf("unpacking layer %s: %w", id, err)
		}
	}
	return nil
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
