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
	"github.com/seatrial/seatrial/internal/sys/host"
)

// prepare mounts a container's root and works out how to launch it.
func (s *service) prepare(ctx context.Context, c *container) error {
	image, lower, err := s.unpacked(ctx, c.config.GetImage().GetImage())
	if err != nil {
		return err
	}
	c.image, c.imageRef = image, image.Reference(c.config.GetImage().GetUserSpecifiedImage())
	if !c.hasProcess() {
		return nil
	}
	if err := c.mountRoot(lower); err != nil {
		return err
	}
	if err := s.makeCgroup(c); err != nil {
		return err
	}
	s.watchForUserSwitch(c)
	s.watchForStuckFolder(c)
	c.spec.Task = launch.Start
	if c.spec.Filesystem, err = s.filesystem(ctx, c, lower); err != nil {
		return err
	}
	c.spec.Process, err = s.processOf(c)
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
	err := noderoot.MountLayer(lower, c.layerPath(""), c.path("root"))
	if errors.Is(err, unix.ENODEV) {
		return fmt.Errorf("mounting the container's root (is the kernel's overlay module available?): %w", err)
	}
	if err != nil {
		return fmt.Errorf("mounting the container's root: %w", err)
	}
	return nil
}

// layerPath is in the folder of the container's writable layer.
func (c *container) layerPath(name string) string { return path.Join(noderoot.WritableDir, c.id, name) }

func (c *container) removeFiles() error {
	for _, name := range []string{"proc", "root"} {
		// EINVAL and ENOENT say that it was never mounted.
		err := unix.Unmount(c.path(name), unix.MNT_DETACH)
		if err != nil && !errors.Is(err, unix.EINVAL) && !errors.Is(err, unix.ENOENT) {
			return err
		}
	}
	if err := c.cgroup.Remove(); err != nil {
		return err
	}
	return errors.Join(host.RemoveTree(c.layerPath("")), host.RemoveTree(c.imageVolumesDir()), os.RemoveAll(c.path("")))
}

func (s *service) filesystem(ctx context.Context, c *container, lower string) (launch.Filesystem, error) {
	var volumes []rootfs.Mount
	for _, volume := range c.config.GetMounts() {
		mount, err := s.volumeMount(ctx, volume)
		if err != nil {
			return launch.Filesystem{}, fmt.Errorf("mounting %s: %w", volume.GetContainerPath(), err)
		}
		volumes = append(volumes, mount)
	}
	declared, err := c.imageVolumes(lower, c.imageVolumesDir(), volumes)
	if err != nil {
		return launch.Filesystem{}, err
	}
	return c.filesystemWith(append(volumes, declared...)), nil
}

// filesystemWith combines a container's volumes with the mounts that every container has.
func (c *container) filesystemWith(volumes []rootfs.Mount) launch.Filesystem {
	security := c.security()
	f := launch.Filesystem{Root: c.path("root"), ReadOnly: security.GetReadonlyRootfs()}
	if !security.GetPrivileged() {
		f.ReadOnlyPaths = security.GetReadonlyPaths()
		f.MaskedPaths = slices.Clone(security.GetMaskedPaths())
	}
	standard := c.standardMounts()
	for _, volume := range volumes {
		standard = slices.DeleteFunc(standard, func(mount rootfs.Mount) bool { return replaces(volume.Target, mount.Target) })
		// A hostPath must not expose the image cache, which other clusters use.
		if inside, exposed := strings.CutPrefix(noderoot.PrivateDir, strings.TrimSuffix(volume.Source, "/")+"/"); exposed {
			f.MaskedPaths = append(f.MaskedPaths, path.Join(volume.Target, inside))
		}
	}
	// A folder is mounted before what is inside it.
	f.Mounts = slices.Concat(standard, volumes)
	slices.SortStableFunc(f.Mounts, func(a, b rootfs.Mount) int {
		return cmp.Compare(strings.Count(a.Target, "/"), strings.Count(b.Target, "/"))
	})
	return f
}

func (c *container) standardMounts() []rootfs.Mount {
	box, readOnly := c.sandbox, c.security().GetReadonlyRootfs()
	fromSandbox := []rootfs.Mount{
		{Target: "/dev/shm", Source: box.path("shm")},
		{Target: "/dev/mqueue", Source: box.path("mqueue")},
		{Target: "/sys", Source: box.path("sys")},
		{Target: "/etc/hostname", Source: box.path("hostname"), ReadOnly: readOnly},
		{Target: "/etc/resolv.conf", Source: box.path("resolv.conf"), ReadOnly: readOnly},
	}
	return slices.Concat(rootfs.Devices(), fromSandbox, c.cgroupMounts())
}

// replaces reports whether a volume takes the place of a standard mount, given their targets.
// It replaces those beneath it too, unless it is at / or /etc.
func replaces(volume, standard string) bool {
	if volume == "/" || volume == "/etc" {
		return false
	}
	return standard == volume || strings.HasPrefix(standard, volume+"/")
}

func (s *service) volumeMount(ctx context.Context, volume *cri.Mount) (rootfs.Mount, error) {
	source, err := s.volumeSource(ctx, volume)
	if err != nil {
		return rootfs.Mount{}, err
	}
	mount := rootfs.Mount{
		Target:    path.Clean("/" + volume.GetContainerPath()),
		Source:    source,
		ReadOnly:  volume.GetReadonly() || volume.GetImage().GetImage() != "",
		Recursive: volume.GetRecursiveReadOnly(),
	}
	switch volume.GetPropagation() {
	case cri.MountPropagation_PROPAGATION_HOST_TO_CONTAINER:
		mount.Propagation = unix.MS_SLAVE
	case cri.MountPropagation_PROPAGATION_BIDIRECTIONAL:
		mount.Propagation = unix.MS_SHARED
	}
	return mount, nil
}

// volumeSource returns the path on the node of an image volume or a host path.
func (s *service) volumeSource(ctx context.Context, volume *cri.Mount) (string, error) {
	if name := volume.GetImage().GetImage(); name != "" {
		_, root, err := s.unpacked(ctx, name)
		if err != nil {
			return "", err
		}
		return securejoin.SecureJoin(root, volume.GetImageSubPath())
	}
	source, err := securejoin.SecureJoin("/", volume.GetHostPath())
	if err != nil {
		return "", err
	}
	if strings.HasPrefix(source+"/", noderoot.PrivateDir+"/") {
		return "", fmt.Errorf("%s is seatrial's own; use another hostPath", noderoot.PrivateDir)
	}
	// Like other runtimes, create the folder of a hostPath that has no type.
	return source, rootfs.MakeMountPoint(source, true)
}

// withProc puts /proc first: a new one, or a bind of source.
func withProc(mounts []rootfs.Mount, source string) []rootfs.Mount {
	proc := rootfs.Mount{Target: "/proc", Source: source}
	if source == "" {
		proc.Type = "proc"
	}
	return append([]rootfs.Mount{proc}, mounts...)
}
