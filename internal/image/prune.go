package image

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"
)

// UnpackedDir is the folder in which nodes keep unpacked images, in a subfolder
// for each mapping of user ids.
func UnpackedDir(cache string) string { return filepath.Join(cache, "layers", "v1") }

// UnpackedName is the name of the folder that holds layers, merged.
func UnpackedName(layers []v1.Hash) string {
	sum := sha256.Sum256(fmt.Append(nil, layers))
	return hex.EncodeToString(sum[:])
}

// PruneResult says what Prune did.
type PruneResult struct {
	Bytes int64
	// Kept counts the images that are in use.
	Kept int
}

// Prune removes all that no running environment or command uses. Unpacked images
// go to removeUnpacked, since their files may belong to a cluster's users.
func (s *Store) Prune(ctx context.Context, removeUnpacked func(paths []string) error) (PruneResult, error) {
	unlock, err := s.lock(ctx, storeLock, exclusive)
	if err != nil {
		return PruneResult{}, err
	}
	defer unlock()
	var result PruneResult
	keep := map[string]bool{}
	for _, id := range s.leased() {
		file, err := s.Config(id)
		if _, digits, _ := strings.Cut(id, ":"); err == nil && !keep[digits] {
			keep[digits] = true
			result.Kept++
			for i, layer := range file.RootFS.DiffIDs {
				keep[layer.Hex], keep[UnpackedName(file.RootFS.DiffIDs[:i+1])] = true, true
			}
		}
	}
	unused := func(dir, pattern string) (paths []string) {
		for _, path := range matching(dir, pattern) {
			if stem, _, _ := strings.Cut(filepath.Base(path), "."); !keep[stem] {
				paths = append(paths, path)
				result.Bytes += diskUse(path)
			}
		}
		return paths
	}
	var errs []error
	for _, pattern := range []string{"blobs/*/*", "go/*", goWorkFolder + "/*", "partial-*", "locks/layer-*", "locks/go-*"} {
		for _, path := range unused(s.dir, pattern) {
			errs = append(errs, os.RemoveAll(path))
		}
	}
	records, _ := os.ReadDir(filepath.Join(s.dir, "names"))
	for _, record := range records {
		path := filepath.Join(s.dir, "names", record.Name())
		if _, whole := s.earlierPull(path); !whole {
			errs = append(errs, os.Remove(path))
		}
	}
	if paths := unused(UnpackedDir(s.cache), "*/*"); len(paths) > 0 {
		errs = append(errs, removeUnpacked(paths))
	}
	return result, errors.Join(errs...)
}

// diskUse leaves out what it may not read.
func diskUse(path string) (size int64) {
	_ = filepath.WalkDir(path, func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			if info, err := entry.Info(); err == nil {
				size += info.Size()
			}
		}
		return nil
	})
	return size
}
