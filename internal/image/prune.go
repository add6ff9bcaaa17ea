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
	"slices"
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
	// Bytes is the space that was freed.
	Bytes int64
	// Kept counts the images that are in use.
	Kept int
}

// Prune removes everything that no running environment or command uses. It passes unpacked
// images to removeUnpacked, since their files may belong to a cluster's users.
func (s *Store) Prune(ctx context.Context, removeUnpacked func(paths []string) error) (PruneResult, error) {
	unlock, err := s.lock(ctx, storeLock, exclusive)
	if err != nil {
		return PruneResult{}, err
	}
	defer unlock()

	keep, kept := s.namesInUse()
	files := unused(keep, glob(s.dir, "blobs/*/*", "go/*", goWorkFolder+"/*", partialPrefix+"*", "locks/layer-*", "locks/go-*"))
	files = append(files, glob(s.dir, stepsFolder, "locks/step-*")...)
	unpacked := unused(keep, glob(UnpackedDir(s.cache), "*/*"))
	pruned := PruneResult{Kept: kept, Bytes: diskUse(files) + diskUse(unpacked)}

	var errs []error
	for _, path := range files {
		errs = append(errs, os.RemoveAll(path))
	}
	for _, path := range glob(s.dir, "names/*") {
		if _, complete := s.readPullRecord(path); !complete {
			errs = append(errs, os.Remove(path))
		}
	}
	if len(unpacked) > 0 {
		errs = append(errs, removeUnpacked(unpacked))
	}
	return pruned, errors.Join(errs...)
}

// namesInUse returns the names of the blobs and unpacked folders of held images, and the number of those images.
func (s *Store) namesInUse() (names map[string]bool, images int) {
	names = map[string]bool{}
	for _, id := range slices.Concat(s.sweepLeases(), s.sweepTags()) {
		_, digits, _ := strings.Cut(id, ":")
		file, err := s.Config(id)
		if err != nil || names[digits] {
			continue
		}
		images++
		names[digits] = true
		for i, layer := range file.RootFS.DiffIDs {
			names[layer.Hex] = true
			names[UnpackedName(file.RootFS.DiffIDs[:i+1])] = true
		}
	}
	return names, images
}

// unused drops the paths whose base names, without any extension, are to be kept.
func unused(keep map[string]bool, paths []string) []string {
	return slices.DeleteFunc(paths, func(path string) bool {
		stem, _, _ := strings.Cut(filepath.Base(path), ".")
		return keep[stem]
	})
}

// diskUse adds up the sizes of the files beneath paths. It skips what it may not read.
func diskUse(paths []string) int64 {
	var size int64
	for _, path := range paths {
		_ = filepath.WalkDir(path, func(_ string, entry fs.DirEntry, err error) error {
			if err == nil && entry.Type().IsRegular() {
				if info, err := entry.Info(); err == nil {
					size += info.Size()
				}
			}
			return nil
		})
	}
	return size
}
