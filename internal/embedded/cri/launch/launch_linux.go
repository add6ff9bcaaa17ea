package launch

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/seatrial/seatrial/internal/embedded/rootfs"
)

// Go keeps init on the main thread, which the per-thread calls below rely on.
func init() {
	if len(os.Args) == 0 || os.Args[0] != Name {
		return
	}
	syscall.CloseOnExec(SocketFD)
	socket := os.NewFile(SocketFD, "runtime")
	if err := run(socket); err != nil {
		_, _ = socket.WriteString(err.Error())
		os.Exit(1)
	}
	os.Exit(0)
}

func run(socket *os.File) error {
	var spec Spec
	if err := json.NewDecoder(socket).Decode(&spec); err != nil {
		return fmt.Errorf("reading the container's settings: %w", err)
	}
	switch spec.Task {
	case Start:
		if err := newCgroupNamespace(); err != nil {
			return err
		}
		if err := spec.Filesystem.enter(spec.Process.Dir); err != nil {
			return err
		}
		return spec.Process.execute()
	case Exec:
		if err := newCgroupNamespace(); err != nil {
			return err
		}
		if err := joinMountNamespace(); err != nil {
			return err
		}
		if spec.Process.Nested() {
			return spec.Process.runInSiblingNamespace(socket)
		}
		return spec.Process.execute()
	case Pause:
		return pause(socket)
	case MountProc:
		return rootfs.Attach(rootfs.Mount{Target: spec.ProcDir, Type: "proc"})
	}
	return fmt.Errorf("unknown task %q", spec.Task)
}

// newCgroupNamespace makes the cgroup that the runtime has put us in look like the root.
func newCgroupNamespace() error {
	// EINVAL says that the kernel has no cgroups.
	if err := unix.Unshare(unix.CLONE_NEWCGROUP); err != nil && !errors.Is(err, unix.EINVAL) {
		return fmt.Errorf("creating a cgroup namespace: %w", err)
	}
	return nil
}

func joinMountNamespace() error {
	// A thread that shares its root with others may not change mount namespace.
	if err := unix.Unshare(unix.CLONE_FS); err != nil {
		return err
	}
	if err := unix.Setns(MountNamespaceFD, unix.CLONE_NEWNS); err != nil {
		return fmt.Errorf("entering the container: %w", err)
	}
	return unix.Close(MountNamespaceFD)
}

func (f Filesystem) enter(workDir string) error {
	plan, err := rootfs.Stage(rootfs.Mount{Source: f.Root}, f.Mounts)
	if err != nil {
		return err
	}
	if err := plan.Enter(); err != nil {
		return err
	}
	if err := rootfs.LinkDevices(); err != nil {
		return err
	}
	if err := rootfs.MakeMountPoint(workDir, true); err != nil {
		return fmt.Errorf("making the working directory: %w", err)
	}
	if err := f.restrictPaths(); err != nil {
		return err
	}
	if f.ReadOnly {
		return unix.MountSetattr(unix.AT_FDCWD, "/", 0, &unix.MountAttr{Attr_set: unix.MOUNT_ATTR_RDONLY})
	}
	return nil
}

func (f Filesystem) restrictPaths() error {
	for _, target := range f.ReadOnlyPaths {
		if _, err := os.Stat(target); err != nil {
			continue
		}
		if err := rootfs.Attach(rootfs.Mount{Target: target, Source: target, ReadOnly: true}); err != nil {
			return err
		}
	}
	for _, target := range f.MaskedPaths {
		info, err := os.Stat(target)
		if err != nil {
			continue
		}
		mask := rootfs.Mount{Target: target, Source: "/dev/null"}
		if info.IsDir() {
			mask = rootfs.Mount{Target: target, Type: "tmpfs", ReadOnly: true}
		}
		if err := rootfs.Attach(mask); err != nil {
			return err
		}
	}
	return nil
}

// pause holds a PID namespace open until it is killed.
func pause(socket *os.File) error {
	// With SIGCHLD ignored, the kernel reaps the orphans that we inherit.
	if err := ignoreSignals(unix.SIGCHLD); err != nil {
		return err
	}
	if err := socket.Close(); err != nil {
		return err
	}
	for {
		_ = unix.Pause()
	}
}
