package image

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/seatrial/seatrial/internal/sys/filelock"
)

// RemoveAbandoned removes the incomplete files that killed processes left. It skips those that
// another process may still be writing. removeUnpacked is as for Prune.
func (s *Store) RemoveAbandoned(removeUnpacked func(paths []string) error) {
	if lock, err := filelock.Try(filelock.Existing(filepath.Join(s.locksDir(), storeLock))); err == nil {
		const partial = partialPrefix + "*"
		for _, path := range glob(s.dir, partial, "blobs/*/"+partial, "names/"+partial, stepsFolder+"/"+partial, goWorkFolder+"/*") {
			_ = os.RemoveAll(path)
		}
		filelock.Sweep(s.locksDir(), leasePrefix, os.Remove)
		_ = lock.Close()
	}
	// A node locks NAME.lock while it unpacks into NAME.partial.
	for _, path := range glob(UnpackedDir(s.cache), "*/*.partial") {
		if lock, err := filelock.Try(filelock.Existing(strings.TrimSuffix(path, ".partial") + ".lock")); err == nil {
			_ = removeUnpacked([]string{path})
			_ = lock.Close()
		}
	}
}

// glob returns the paths beneath dir that match any pattern. Characters such as * in dir itself are not special.
func glob(dir string, patterns ...string) []string {
	var paths []string
	for _, pattern := range patterns {
		names, _ := fs.Glob(os.DirFS(dir), pattern)
		for _, name := range names {
			paths = append(paths, filepath.Join(dir, name))
		}
	}
	return paths
}
