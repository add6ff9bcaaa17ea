package noderoot

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"
)

// trial is something that pods do with files.
type trial struct {
	what string
	run  func() error
}

// runTrials stops at the first that fails. Its error leaves out the path, which no user would recognise.
func runTrials(trials []trial) error {
	for _, t := range trials {
		err := t.run()
		if errno, isErrno := errors.AsType[unix.Errno](err); isErrno {
			err = errno
		}
		if err != nil {
			return fmt.Errorf("%s: %w", t.what, err)
		}
	}
	return nil
}

// tryVolume does in an empty folder what pods and the kubelet do in volumes. Network filesystems
// refuse other owners, eCryptfs refuses long names, and a home may be mounted with noexec.
func tryVolume(dir string) error {
	const otherUser = 1000
	folder := filepath.Join(dir, "folder")
	file := filepath.Join(folder, "file")
	return runTrials([]trial{
		{"making a folder", func() error { return os.Mkdir(folder, 0o755) }},
		{"writing a file", func() error { return os.WriteFile(file, nil, 0o755) }},
		{"running a program", func() error { return unix.Access(file, unix.X_OK) }},
		{"using a long name", func() error { return os.Symlink("file", filepath.Join(folder, strings.Repeat("n", unix.NAME_MAX))) }},
		{"changing an owner", func() error { return os.Chown(folder, otherUser, otherUser) }},
		{"changing a mode", func() error { return os.Chmod(folder, 0) }},
		{"reading another user's folder as root", func() error { return wantOneDevice(folder, file) }},
	})
}

// wantOneDevice checks what the kubelet assumes when it tells a file from a mount point.
func wantOneDevice(folder, file string) error {
	var outer, inner unix.Stat_t
	if err := errors.Join(unix.Stat(folder, &outer), unix.Stat(file, &inner)); err != nil {
		return err
	}
	if outer.Dev != inner.Dev {
		return errors.New("its files seem to be on another device")
	}
	return nil
}

// tryLayer mounts a small image with a writable layer in an empty folder, and changes it as containers do.
func tryLayer(dir string) error {
	image, root := filepath.Join(dir, "image"), filepath.Join(dir, "root")
	folder, file := filepath.Join(root, "folder"), filepath.Join(root, "folder", "file")
	defer func() { _ = unix.Unmount(root, unix.MNT_DETACH) }() // It may never have been mounted.
	return runTrials([]trial{
		{"unpacking an image", func() error { return WriteFiles(filepath.Join(image, "folder"), map[string][]byte{"file": nil}) }},
		{"mounting it", func() error { return MountLayer(image, dir, root) }},
		{"changing a file of the image", func() error { return os.Chmod(file, 0o600) }},
		{"renaming a file of the image", func() error { return os.Rename(file, filepath.Join(root, "moved")) }},
		{"removing a folder of the image", func() error { return os.Remove(folder) }},
		{"replacing a folder of the image", func() error { return replaceFolder(folder, file) }},
	})
}

func replaceFolder(folder, oldFile string) error {
	if err := os.Mkdir(folder, 0o755); err != nil {
		return err
	}
	if _, err := os.Lstat(oldFile); !errors.Is(err, fs.ErrNotExist) {
		return errors.New("its old files came back")
	}
	return nil
}
