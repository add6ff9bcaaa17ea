package kubelet

import (
	"os"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
	mount "k8s.io/mount-utils"
)

// mounter mounts with system calls, where upstream's runs the mount program.
type mounter struct{ mount.Interface }

func newMounter() mount.Interface {
	// Upstream's constructors probe for systemd and umount; its other methods need neither.
	return mounter{&mount.Mounter{}}
}

var mountFlags = map[string]uintptr{
	"bind": unix.MS_BIND, "rbind": unix.MS_BIND | unix.MS_REC, "ro": unix.MS_RDONLY, "remount": unix.MS_REMOUNT,
	"nosuid": unix.MS_NOSUID, "nodev": unix.MS_NODEV, "noexec": unix.MS_NOEXEC, "rw": 0, "defaults": 0,
}

// parseMountOptions splits the mount program's options into the system call's flags and data.
func parseMountOptions(options []string) (uintptr, string) {
	var flags uintptr
	var data []string
	for _, option := range options {
		if flag, isFlag := mountFlags[option]; isFlag {
			flags |= flag
		} else {
			data = append(data, option)
		}
	}
	return flags, strings.Join(data, ",")
}

func (mounter) Mount(source, target, kind string, options []string) error {
	flags, data := parseMountOptions(options)
	if err := unix.Mount(source, target, kind, flags, data); err != nil {
		return &os.PathError{Op: "mount", Path: target, Err: err}
	}
	if flags&unix.MS_BIND == 0 || flags&unix.MS_RDONLY == 0 {
		return nil
	}
	// The kernel ignores MS_RDONLY when it makes a bind mount.
	if err := unix.MountSetattr(unix.AT_FDCWD, target, 0, &unix.MountAttr{Attr_set: unix.MOUNT_ATTR_RDONLY}); err != nil {
		return &os.PathError{Op: "mount", Path: target, Err: err}
	}
	return nil
}

func (m mounter) MountSensitive(source, target, kind string, options, sensitive []string) error {
	return m.Mount(source, target, kind, slices.Concat(options, sensitive))
}

func (m mounter) MountSensitiveWithoutSystemd(source, target, kind string, options, sensitive []string) error {
	return m.MountSensitive(source, target, kind, options, sensitive)
}

func (m mounter) MountSensitiveWithoutSystemdWithMountFlags(source, target, kind string, options, sensitive, _ []string) error {
	return m.MountSensitive(source, target, kind, options, sensitive)
}

func (mounter) Unmount(target string) error {
	if err := unix.Unmount(target, unix.MNT_DETACH); err != nil {
		return &os.PathError{Op: "unmount", Path: target, Err: err}
	}
	return nil
}
