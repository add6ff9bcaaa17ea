package builder

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/seatrial/seatrial/internal/embedded/noderoot"
	"github.com/seatrial/seatrial/internal/sys/atomicfile"
	"github.com/seatrial/seatrial/internal/sys/filelock"
	"github.com/seatrial/seatrial/internal/sys/host"
)

// scratch is the folder of one step. As with an image that is being unpacked, it is called NAME.partial
// and NAME.lock is held meanwhile, so the next command removes it if this process is killed.
type scratch struct {
	dir string
	// inMemory says that the cache's filesystem cannot hold a layer of overlayfs, so dir is a tmpfs.
	inMemory bool

	names   int
	mounted []string
	locks   []*os.File
}

func newScratch() (*scratch, error) {
	for slot := 0; ; slot++ {
		name := "step-" + strconv.Itoa(slot)
		lock, err := filelock.Try(filelock.File(name + ".lock"))
		if errors.Is(err, filelock.ErrHeld) {
			continue
		}
		if err != nil {
			return nil, err
		}
		s := &scratch{dir: name + ".partial", locks: []*os.File{lock}}
		if err := s.create(); err != nil {
			s.remove()
			return nil, err
		}
		return s, nil
	}
}

func (s *scratch) create() error {
	if err := host.RemoveTree(s.dir); err != nil {
		return err
	}
	if err := os.Mkdir(s.dir, 0o755); err != nil {
		return err
	}
	if err := noderoot.TryLayer(s.dir); err == nil || atomicfile.IsFullDisk(err) {
		return err
	}
	s.inMemory = true
	return s.mountTmpfs(s.dir)
}

// newPath returns a path in the folder that has not been used. It is short, since a mount's options are limited to a page.
func (s *scratch) newPath() string {
	s.names++
	return filepath.Join(s.dir, strconv.FormatInt(int64(s.names), 36))
}

func (s *scratch) mountTmpfs(dir string) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	if err := unix.Mount("tmpfs", dir, "tmpfs", 0, "mode=755"); err != nil {
		return fmt.Errorf("mounting a tmpfs: %w", err)
	}
	s.mounted = append(s.mounted, dir)
	return nil
}

// overlay is a mounted stack of folders.
type overlay struct {
	root string
	// upper gets what is written beneath root.
	upper string
}

// mountOverlay stacks folders, which are listed from the top down, beneath a new writable one.
func (s *scratch) mountOverlay(lower []string) (overlay, error) {
	dir := s.newPath()
	o := overlay{root: filepath.Join(dir, "root"), upper: filepath.Join(dir, "upper")}
	if err := noderoot.MountLayer(strings.Join(lower, ":"), dir, o.root); errors.Is(err, unix.ENODEV) {
		return overlay{}, fmt.Errorf("mounting the image (is the kernel's overlay module available?): %w", err)
	} else if err != nil {
		return overlay{}, fmt.Errorf("mounting the image: %w", err)
	}
	s.mounted = append(s.mounted, o.root)
	return o, nil
}

// record returns a folder that holds what change does to a stack of folders, and that can go on top of them.
func (s *scratch) record(lower []string, change func(root string) error) (string, error) {
	o, err := s.mountOverlay(lower)
	if err != nil {
		return "", err
	}
	if err := change(o.root); err != nil {
		return "", err
	}
	return o.upper, unix.Unmount(o.root, unix.MNT_DETACH)
}

// remove leaves whatever it cannot remove to the next command.
func (s *scratch) remove() {
	for _, dir := range slices.Backward(s.mounted) {
		_ = unix.Unmount(dir, unix.MNT_DETACH)
	}
	_ = host.RemoveTree(s.dir)
	for _, lock := range s.locks {
		_ = lock.Close()
	}
}
