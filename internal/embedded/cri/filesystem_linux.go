package cri

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"

	securejoin "github.com/cyphar/filepath-securejoin"
	"golang.org/x/sys/unix"
	cri "k8s.io/cri-api/pkg/apis/runtime/v1"

	"github.com/seatrial/seatrial/internal/embedded/cri/launch"
	"github.com/seatrial/seatrial/internal/embedded/imagefeed"
	"github.com/seatrial/seatrial/internal/embedded/noderoot"
	"github.com/seatrial/seatrial/internal/embedded/rootfs"
)

// prepare mounts a container's root and works out how to launch it.
func (s *service) prepare(ctx context.Context, c *container) (err error) {
	var lower string
	if c.image, lower, err = s.unpacked(ctx, c.config.GetImage().GetImage()); err != nil {
		return err
	}
	if c.isStub() {
		return nil
	}
	if err := c.mountRoot(lower); err != nil {
		return err
	}
	if err := s.makeCgroup(c); err != nil {
		return err
	}
	s.watchForUserSwitch(c)
	c.spec.Task = launch.Start
	if c.spec.Filesystem, err = s.filesystem(ctx, c); err != nil {
		return err
	}
	c.spec.Process, err = c.processSpec(s.SingleID)
	return err
}

func (s *service) unpacked(ctx context.Context, name string) (*imagefeed.Image, string, error) {
	image, err := s.Images.Find(ctx, name)
	if err != nil {
		return nil, "", fmt.Errorf("image %s: %w", name, err)
	}
	root, err := unpackImage(ctx, s.Images, name, image)
	return image, root, err
}

func (c *container) mountRoot(lower string) error {
	for _, name := range []string{"upper", "work", "root"} {
		if err := os.MkdirAll(c.path(name), 0o755); err != nil {
			return err
		}
	}
	options := fmt.Sprintf("lowerdir=%s,upperdir=%s,workdir=%s,userxattr", lower, c.path("upper"), c.path("work"))
	if err := unix.Mount("overlay", c.path("root"), "overlay", 0, options); err != nil {
		return fmt.Errorf("mounting the container's root (is the kernel's overlay module available?): %w", err)
	}
	return nil
}

func (c *container) removeFiles() error {
	for _, name := range []string{"proc", "root"} {
		// EINVAL and ENOENT say that it was never mounted.
		if err := unix.Unmount(c.path(name), unix.MNT_DETACH); err != nil && !errors.Is(err, unix.EINVAL) && !errors.Is(err, unix.ENOENT) {
			return err
		}
	}
	if c.cgroup != "" {
		if err := c.cgroup.Remove(); err != nil {
			return err
		}
	}
	return os.RemoveAll(c.path(""))
}

func (s *service) filesystem(ctx context.Context, c *container) (launch.Filesystem, error) {
	box, security := c.sandbox, c.security()
	f := launch.Filesystem{Root: c.path("root"), ReadOnly: security.GetReadonlyRootfs()}
	if !security.GetPrivileged() {
		f.ReadOnlyPaths, f.MaskedPaths = security.GetReadonlyPaths(), slices.Clone(security.GetMaskedPaths())
	}
	standard := append(rootfs.Devices(),
		rootfs.Mount{Target: "/dev/shm", Source: box.path("shm")},
		rootfs.Mount{Target: "/dev/mqueue", Source: box.path("mqueue")},
		rootfs.Mount{Target: "/sys", Source: box.path("sys")},
		rootfs.Mount{Target: "/etc/hostname", Source: box.path("hostname"), ReadOnly: f.ReadOnly},
		rootfs.Mount{Target: "/etc/resolv.conf", Source: box.path("resolv.conf"), ReadOnly: f.ReadOnly},
	)
	standard = append(standard, c.cgroupMounts()...)
	for _, volume := range c.config.GetMounts() {
		mount, err := s.volumeMount(ctx, volume)
		if err != nil {
			return f, fmt.Errorf("mounting %s: %w", volume.GetContainerPath(), err)
		}
		standard = slices.DeleteFunc(standard, func(m rootfs.Mount) bool {
			return m.Target == mount.Target || mount.Target != "/" && mount.Target != "/etc" && strings.HasPrefix(m.Target, mount.Target+"/")
		})
		f.Mounts = append(f.Mounts, mount)
		// A hostPath must not expose the image cache, which other clusters use.
		if inside, above := strings.CutPrefix(noderoot.PrivateDir, strings.TrimSuffix(mount.Source, "/")+"/"); above {
			f.MaskedPaths = append(f.MaskedPaths, path.Join(mount.Target, inside))
		}
	}
	f.Mounts = append(standard, f.Mounts...)
	slices.SortStableFunc(f.Mounts, func(a, b rootfs.Mount) int {
		return cmp.Compare(strings.Count(a.Target, "/"), strings.Count(b.Target, "/"))
	})
	return f, nil
}

func (s *service) volumeMount(ctx context.Context, volume *cri.Mount) (mount rootfs.Mount, err error) {
	mount = rootfs.Mount{Target: path.Clean("/" + volume.GetContainerPath()), ReadOnly: volume.GetReadonly(), Recursive: volume.GetRecursiveReadOnly()}
	switch volume.GetPropagation() {
	case cri.MountPropagation_PROPAGATION_HOST_TO_CONTAINER:
		mount.Propagation = unix.MS_SLAVE
	case cri.MountPropagation_PROPAGATION_BIDIRECTIONAL:
		mount.Propagation = unix.MS_SHARED
	}
	if name := volume.GetImage().GetImage(); name != "" {
		_, root, err := s.unpacked(ctx, name)
		if err != nil {
			return mount, err
		}
		mount.ReadOnly = true
		mount.Source, err = securejoin.SecureJoin(root, volume.GetImageSubPath())
		return mount, err
	}
	if mount.Source, err = securejoin.SecureJoin("/", volume.GetHostPath()); err != nil {
		return mount, err
	}
	if strings.HasPrefix(mount.Source+"/", noderoot.PrivateDir+"/") {
		return mount, fmt.Errorf("%s is seatrial's own; use another hostPath", noderoot.PrivateDir)
	}
	// As other runtimes do, for a hostPath with no type.
	return mount, rootfs.MakeMountPoint(mount.Source, true)
}

// withProc puts /proc first: a new one, or a bind of source.
func withProc(mounts []rootfs.Mount, source string) []rootfs.Mount {
	proc := rootfs.Mount{Target: "/proc", Source: source}
	if source == "" {
		proc.Type = "proc"
	}
	return append([]rootfs.Mount{proc}, mounts...)
}
