// Package unpack turns an image's layers into one folder that containers share.
// The layers are merged here, not by the overlay mount, because its marks for
// deleted files cannot be stored on every filesystem that may hold the cache.
package unpack

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"os"
	"path/filepath"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"golang.org/x/sys/unix"
)

// Root returns the folder under cache that holds the layers, and makes it if
// need be. Any number of processes may share the cache.
func Root(cache string, layers []v1.Hash, open func(v1.Hash) (io.ReadCloser, error)) (string, error) {
	sum := sha256.Sum256(fmt.Append(nil, layers))
	root := filepath.Join(cache, hex.EncodeToString(sum[:]))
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
	partial := root + ".partial"
	if err := build(partial, layers, open); err != nil {
		_ = os.RemoveAll(partial)
		return "", err
	}
	return root, os.Rename(partial, root)
}

func build(root string, layers []v1.Hash, open func(v1.Hash) (io.ReadCloser, error)) error {
	// A killed process may have left its half.
	if err := os.RemoveAll(root); err != nil {
		return err
	}
	if err := os.Mkdir(root, 0o755); err != nil {
		return err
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
