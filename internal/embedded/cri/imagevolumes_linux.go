package cri

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strconv"

	continuity "github.com/containerd/continuity/fs"
	securejoin "github.com/cyphar/filepath-securejoin"

	"github.com/seatrial/seatrial/internal/embedded/rootfs"
)

// imageVolumesDir has a folder for each VOLUME of the container's image. They go with the container.
func (c *container) imageVolumesDir() string { return path.Join("/var/lib/image-volumes", c.id) }

// imageVolumes treats each VOLUME of the image, which is unpacked at image, as containerd does. Unless the pod
// mounts something at that very path, it gets a writable folder beneath dir, with a copy of the image's files.
func (c *container) imageVolumes(image, dir string, podVolumes []rootfs.Mount) ([]rootfs.Mount, error) {
	taken := map[string]bool{"/": true}
	for _, volume := range podVolumes {
		taken[volume.Target] = true
	}
	var mounts []rootfs.Mount
	for _, declared := range slices.Sorted(maps.Keys(c.image.Config.Volumes)) {
		mount := rootfs.Mount{Target: path.Clean("/" + declared), Source: path.Join(dir, strconv.Itoa(len(mounts)))}
		if taken[mount.Target] {
			continue
		}
		taken[mount.Target] = true
		if err := fillImageVolume(image, mount); err != nil {
			return nil, fmt.Errorf("making the image's VOLUME %s: %w", declared, err)
		}
		mounts = append(mounts, mount)
	}
	return mounts, nil
}

// fillImageVolume also gives the volume the owner and mode of the image's folder.
func fillImageVolume(image string, volume rootfs.Mount) error {
	if err := os.MkdirAll(volume.Source, 0o755); err != nil {
		return err
	}
	original, err := securejoin.SecureJoin(image, volume.Target)
	if err != nil {
		return err
	}
	info, err := os.Stat(original)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return err
	case !info.IsDir():
		return errors.New("the image has a file there, and a volume is a folder")
	}
	// Not every filesystem keeps extended attributes.
	return continuity.CopyDir(volume.Source, original, continuity.WithAllowXAttrErrors())
}
