package unpack

import (
	"archive/tar"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	securejoin "github.com/cyphar/filepath-securejoin"
	"golang.org/x/sys/unix"
)

// How a layer marks what it deletes.
const (
	// WhiteoutPrefix goes before the name of a deleted file.
	WhiteoutPrefix = ".wh."
	// OpaqueWhiteout deletes what earlier layers have in its folder.
	OpaqueWhiteout = ".wh..wh..opq"
)

// Apply makes the changes of one layer to the folder root. Links are followed
// as they would be inside the image, so nothing is written outside root.
func Apply(root string, layer io.Reader) error {
	a := applier{root: root, written: map[string]bool{}}
	entries := tar.NewReader(layer)
	for {
		header, err := entries.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		if err := a.apply(header, entries); err != nil {
			return fmt.Errorf("%q: %w", header.Name, err)
		}
	}
}

type applier struct {
	root string
	// written holds this layer's files and their folders, which its whiteouts spare.
	written map[string]bool
}

// locate resolves the folders of name, but not its last element.
func (a *applier) locate(name string) (string, error) {
	name = path.Clean("/" + name)
	dir, err := securejoin.SecureJoin(a.root, path.Dir(name))
	return filepath.Join(dir, path.Base(name)), err
}

func (a *applier) apply(header *tar.Header, content io.Reader) error {
	target, err := a.locate(header.Name)
	if err != nil {
		return err
	}
	if header.Typeflag == tar.TypeXGlobalHeader || target == a.root {
		return nil
	}
	dir, base := filepath.Dir(target), filepath.Base(target)
	if base == OpaqueWhiteout {
		return a.removeOlderIn(dir)
	}
	if hidden, isWhiteout := strings.CutPrefix(base, WhiteoutPrefix); isWhiteout {
		if hidden == "" || hidden == "." || hidden == ".." {
			return errors.New("the whiteout names no file")
		}
		return a.removeOlder(filepath.Join(dir, hidden))
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	for kept := target; kept != a.root && !a.written[kept]; kept = filepath.Dir(kept) {
		a.written[kept] = true
	}
	return a.write(target, header, content)
}

// removeOlder removes what earlier layers put at or beneath target.
func (a *applier) removeOlder(target string) error {
	if !a.written[target] {
		return os.RemoveAll(target)
	}
	return a.removeOlderIn(target)
}

func (a *applier) removeOlderIn(dir string) error {
	if !isFolder(dir) {
		return nil
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if err := a.removeOlder(filepath.Join(dir, entry.Name())); err != nil {
			return err
		}
	}
	return nil
}

func isFolder(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.IsDir()
}

func (a *applier) write(target string, header *tar.Header, content io.Reader) error {
	if header.Typeflag != tar.TypeDir || !isFolder(target) {
		if err := os.RemoveAll(target); err != nil {
			return err
		}
	}
	var err error
	switch header.Typeflag {
	case tar.TypeDir:
		err = os.MkdirAll(target, 0o755)
	case tar.TypeReg, tar.TypeGNUSparse:
		err = writeFile(target, content)
	case tar.TypeSymlink:
		err = os.Symlink(header.Linkname, target)
	case tar.TypeFifo:
		err = unix.Mkfifo(target, 0o600)
	case tar.TypeLink:
		original, err := a.locate(header.Linkname)
		if err != nil {
			return err
		}
		return os.Link(original, target)
	default:
		return nil // a user namespace cannot make devices
	}
	if err != nil {
		return err
	}
	return setAttributes(target, header)
}

func writeFile(target string, content io.Reader) error {
	file, err := os.OpenFile(target, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Close())
}

func setAttributes(target string, header *tar.Header) error {
	// An owner beyond the cluster's range of ids leaves the file to root.
	if err := os.Lchown(target, header.Uid, header.Gid); err != nil && !errors.Is(err, unix.EINVAL) {
		return err
	}
	if header.Typeflag != tar.TypeSymlink {
		mode := header.FileInfo().Mode() & (fs.ModePerm | fs.ModeSetuid | fs.ModeSetgid | fs.ModeSticky)
		if err := os.Chmod(target, mode); err != nil {
			return err
		}
	}
	setExtendedAttributes(target, header)
	modified := unix.NsecToTimespec(max(header.ModTime.Unix(), 0) * 1e9)
	return unix.UtimesNanoAt(unix.AT_FDCWD, target, []unix.Timespec{modified, modified}, unix.AT_SYMLINK_NOFOLLOW)
}
