package unpack

import (
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

// linkTree fills the folder to with hard links to the files in from. Apply
// replaces a file and never rewrites it, so from stays as it is.
func linkTree(from, to string) error {
	return filepath.WalkDir(from, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if path == from {
			return nil
		}
		target := to + path[len(from):]
		if !entry.IsDir() {
			return os.Link(path, target)
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		if err := os.Mkdir(target, 0o700); err != nil {
			return err
		}
		owner := info.Sys().(*syscall.Stat_t)
		if err := os.Chown(target, int(owner.Uid), int(owner.Gid)); err != nil {
			return err
		}
		return os.Chmod(target, info.Mode())
	})
}
