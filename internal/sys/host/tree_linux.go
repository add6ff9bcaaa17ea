package host

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"

	"golang.org/x/sys/unix"
)

// maxDepth bounds the folders that RemoveTree has open. A pod can nest more of them than a process may open.
const maxDepth = 64

// RemoveTree is os.RemoveAll for what pods have written. It also removes the caller's own folders
// whatever their modes, and trees of any depth. It follows no link, and stops at the first error.
func RemoveTree(path string) error {
	if err := removeEntry(unix.AT_FDCWD, path, nil, 0); err != nil {
		return &fs.PathError{Op: "remove", Path: path, Err: err}
	}
	return nil
}

// treeTop is the folder that is being removed. Folders that lie too deep are moved up into it.
type treeTop struct{ fd, moved int }

func removeEntry(parent int, name string, top *treeTop, depth int) error {
	unlinkErr := unix.Unlinkat(parent, name, 0)
	if unlinkErr == nil || errors.Is(unlinkErr, unix.ENOENT) {
		return nil
	}
	folder, err := openFolder(parent, name)
	if errors.Is(err, unix.ENOTDIR) {
		return unlinkErr
	}
	if err != nil {
		return ignoreMissing(err)
	}
	defer func() { _ = folder.Close() }()
	if depth == maxDepth {
		return top.take(parent, name)
	}
	if top == nil {
		top = &treeTop{fd: int(folder.Fd())}
	}
	if err := emptyFolder(folder, top, depth); err != nil {
		return ignoreMissing(err)
	}
	return ignoreMissing(unix.Unlinkat(parent, name, unix.AT_REMOVEDIR))
}

// openFolder also lets the folder's owner change it. For another user's folder that fails, and a later step says so.
func openFolder(parent int, name string) (*os.File, error) {
	var stat unix.Stat_t
	if err := unix.Fstatat(parent, name, &stat, unix.AT_SYMLINK_NOFOLLOW); err != nil {
		return nil, err
	}
	if stat.Mode&unix.S_IFMT != unix.S_IFDIR {
		return nil, unix.ENOTDIR
	}
	if stat.Mode&unix.S_IRWXU != unix.S_IRWXU {
		_ = unix.Fchmodat(parent, name, unix.S_IRWXU, 0)
	}
	fd, err := unix.Openat(parent, name, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(fd), filepath.Base(name)), nil
}

// emptyFolder lists the folder until it is empty, since removing its entries may add others to the top.
func emptyFolder(folder *os.File, top *treeTop, depth int) error {
	for {
		names, err := folder.Readdirnames(0)
		if err != nil || len(names) == 0 {
			return err
		}
		for _, name := range names {
			if err := removeEntry(int(folder.Fd()), name, top, depth+1); err != nil {
				return err
			}
		}
		if _, err := folder.Seek(0, 0); err != nil {
			return err
		}
	}
}

// take moves a folder into the top, under a name that is free.
func (t *treeTop) take(parent int, name string) error {
	for {
		t.moved++
		err := unix.Renameat(parent, name, t.fd, "deep-"+strconv.Itoa(t.moved))
		if !errors.Is(err, unix.ENOTEMPTY) && !errors.Is(err, unix.EEXIST) && !errors.Is(err, unix.ENOTDIR) {
			return ignoreMissing(err)
		}
	}
}

// ignoreMissing lets two processes remove one tree.
func ignoreMissing(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
