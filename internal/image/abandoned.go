package image

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/seatrial/seatrial/internal/sys/filelock"
)

// RemoveAbandoned removes what killed processes left half made. While another adds to the
// store, that waits for a later call. removeUnpacked is as for Prune.
func (s *Store) RemoveAbandoned(removeUnpacked func(paths []string) error) {
	locks := filepath.Join(s.dir, "locks")
	if alone, err := filelock.Try(filelock.Existing(filepath.Join(locks, storeLock))); err == nil {
		for _, path := range matching(s.dir, "partial-*", "blobs/*/partial-*", "names/partial-*", goWorkFolder+"/*") {
			_ = os.RemoveAll(path)
		}
		filelock.Sweep(locks, leasePrefix, os.Remove)
		_ = alone.Close()
	}
	// A node holds NAME.lock while it unpacks into NAME.partial.
	for _, path := range matching(UnpackedDir(s.cache), "*/*.partial") {
		if idle, err := filelock.Try(filelock.Existing(strings.TrimSuffix(path, ".partial") + ".lock")); err == nil {
			_ = removeUnpacked([]string{path})
			_ = idle.Close()
		}
	}
}

// matching takes dir literally, whatever characters it has.
func matching(dir string, patterns ...string) (paths []string) {
	for _, pattern := range patterns {
		names, _ := fs.Glob(os.DirFS(dir), pattern)
		for _, name := range names {
			paths = append(paths, filepath.Join(dir, name))
		}
	}
	return paths
}
