// Package rootfs moves a process into a root filesystem of its own. The control
// plane, the nodes and the containers all get theirs this way.
//
// The container launcher imports it, so it must keep to that package's short
// list of imports.
package rootfs

import (
	"errors"
	"fmt"
	"os"
	"path"

	"golang.org/x/sys/unix"
)

// Mount is a bind of Source or, when Type is set, a new filesystem.
type Mount struct {
	Target  string
	Source  string
	Type    string
	Options string
	// ReadOnly leaves the mounts beneath Source writable unless Recursive is set.
	ReadOnly  bool
	Recursive bool
	// Propagation is MS_SLAVE or MS_SHARED; zero means private.
	Propagation uint64
}

// Plan is a root filesystem and its mounts, prepared while the old root is still visible.
type Plan struct {
	root   staged
	mounts []staged
}

type staged struct {
	Mount
	tree *os.File // nil for a filesystem that can be made later
}

// Stage opens everything that root and mounts need from the current root.
// The caller must be in a mount namespace of its own.
func Stage(root Mount, mounts []Mount) (*Plan, error) {
	root.Target = "/"
	var all []staged
	for _, mount := range append([]Mount{root}, mounts...) {
		tree, err := detach(mount)
		if err != nil {
			return nil, mountError(mount, err)
		}
		all = append(all, staged{Mount: mount, tree: tree})
	}
	return &Plan{root: all[0], mounts: all[1:]}, nil
}

func mountError(mount Mount, err error) error {
	return fmt.Errorf("mounting %s%s on %s: %w", mount.Type, mount.Source, mount.Target, err)
}

// detach returns the mount as a file that is attached nowhere yet, or nil for a
// filesystem that can be created without the current root.
func detach(mount Mount) (*os.File, error) {
	switch mount.Type {
	case "":
		return cloneTree(mount)
	case "proc":
		// The kernel allows these two only while another mount of the same type is visible.
		return newFilesystem("proc", restrictions("/proc"))
	case "sysfs":
		return newFilesystem("sysfs", restrictions("/sys")|unix.MOUNT_ATTR_RDONLY)
	}
	return nil, nil
}

func cloneTree(mount Mount) (*os.File, error) {
	fd, err := unix.OpenTree(unix.AT_FDCWD, mount.Source, unix.OPEN_TREE_CLONE|unix.OPEN_TREE_CLOEXEC|unix.AT_RECURSIVE)
	if err != nil {
		return nil, err
	}
	if err := setAttributes(fd, mount); err != nil {
		_ = unix.Close(fd)
		return nil, err
	}
	return os.NewFile(uintptr(fd), mount.Target), nil
}

func setAttributes(tree int, mount Mount) error {
	recursive := unix.MountAttr{Propagation: mount.Propagation}
	if recursive.Propagation == 0 {
		recursive.Propagation = unix.MS_PRIVATE
	}
	if mount.ReadOnly && mount.Recursive {
		recursive.Attr_set = unix.MOUNT_ATTR_RDONLY
	}
	if err := unix.MountSetattr(tree, "", unix.AT_EMPTY_PATH|unix.AT_RECURSIVE, &recursive); err != nil {
		return err
	}
	if !mount.ReadOnly {
		return nil
	}
	return unix.MountSetattr(tree, "", unix.AT_EMPTY_PATH, &unix.MountAttr{Attr_set: unix.MOUNT_ATTR_RDONLY})
}

// restrictions returns attributes at least as strict as those of an existing mount.
// In a user namespace, the kernel demands the same access-time setting as that has.
func restrictions(existing string) int {
	const always = unix.MOUNT_ATTR_NOSUID | unix.MOUNT_ATTR_NODEV | unix.MOUNT_ATTR_NOEXEC
	var stat unix.Statfs_t
	if err := unix.Statfs(existing, &stat); err != nil {
		return always
	}
	return always | accessTimeAttributes(stat)
}

func accessTimeAttributes(stat unix.Statfs_t) int {
	attributes := unix.MOUNT_ATTR_RELATIME
	if stat.Flags&unix.ST_NOATIME != 0 {
		attributes = unix.MOUNT_ATTR_NOATIME
	} else if stat.Flags&unix.ST_RELATIME == 0 {
		attributes = unix.MOUNT_ATTR_STRICTATIME
	}
	if stat.Flags&unix.ST_NODIRATIME != 0 {
		attributes |= unix.MOUNT_ATTR_NODIRATIME
	}
	return attributes
}

func newFilesystem(kind string, attributes int) (*os.File, error) {
	context, err := unix.Fsopen(kind, unix.FSOPEN_CLOEXEC)
	if err != nil {
		return nil, err
	}
	defer func() { _ = unix.Close(context) }()
	if err := unix.FsconfigCreate(context); err != nil {
		return nil, err
	}
	fd, err := unix.Fsmount(context, unix.FSMOUNT_CLOEXEC, attributes)
	if err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(fd), kind), nil
}

// Attach makes one mount in the current root.
func Attach(mount Mount) error {
	tree, err := detach(mount)
	if err != nil {
		return mountError(mount, err)
	}
	detached := staged{Mount: mount, tree: tree}
	if err := detached.attach(); err != nil {
		return mountError(mount, err)
	}
	return nil
}

// Enter switches to the new root, drops the old one, and then makes the mounts.
// In that order an image's symbolic links cannot lead out of it.
func (p *Plan) Enter() error {
	if err := p.root.pivot(); err != nil {
		return fmt.Errorf("switching to a new root filesystem: %w", err)
	}
	for _, mount := range p.mounts {
		if err := mount.attach(); err != nil {
			return fmt.Errorf("mounting on %s: %w", mount.Target, err)
		}
	}
	return nil
}

func (s staged) pivot() error {
	if err := unix.Mount("", "/", "", unix.MS_REC|unix.MS_SLAVE, ""); err != nil {
		return err
	}
	tree := s.tree
	if tree == nil {
		var err error
		if tree, err = newFilesystem(s.Type, 0); err != nil {
			return err
		}
		if err := unix.Fchmodat(int(tree.Fd()), ".", 0o755, 0); err != nil {
			return err
		}
	}
	defer func() { _ = tree.Close() }()
	if err := unix.MoveMount(int(tree.Fd()), "", unix.AT_FDCWD, "/", unix.MOVE_MOUNT_F_EMPTY_PATH); err != nil {
		return err
	}
	if err := tree.Chdir(); err != nil {
		return err
	}
	if err := unix.PivotRoot(".", "."); err != nil {
		return err
	}
	if err := unix.Unmount(".", unix.MNT_DETACH); err != nil {
		return err
	}
	return unix.Chdir("/")
}

func (s staged) attach() error {
	if s.tree == nil {
		if err := MakeMountPoint(s.Target, true); err != nil {
			return err
		}
		flags := uintptr(unix.MS_NOSUID)
		if s.ReadOnly {
			flags |= unix.MS_RDONLY
		}
		return unix.Mount(s.Type, s.Target, s.Type, flags, s.Options)
	}
	defer func() { _ = s.tree.Close() }()
	info, err := s.tree.Stat()
	if err != nil {
		return err
	}
	if err := MakeMountPoint(s.Target, info.IsDir()); err != nil {
		return err
	}
	return unix.MoveMount(int(s.tree.Fd()), "", unix.AT_FDCWD, s.Target, unix.MOVE_MOUNT_F_EMPTY_PATH|unix.MOVE_MOUNT_T_SYMLINKS)
}

// MakeMountPoint creates target as a folder or an empty file. Where a symbolic
// link on the way dangles, it creates what the link points to.
func MakeMountPoint(target string, folder bool) error {
	if _, err := os.Stat(target); !errors.Is(err, os.ErrNotExist) {
		return err
	}
	parent := path.Dir(target)
	if err := MakeMountPoint(parent, true); err != nil {
		return err
	}
	if link, err := os.Readlink(target); err == nil {
		if !path.IsAbs(link) {
			link = path.Join(parent, link)
		}
		return MakeMountPoint(link, folder)
	}
	if folder {
		return os.Mkdir(target, 0o755)
	}
	return os.WriteFile(target, nil, 0o644)
}
