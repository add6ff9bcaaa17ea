package rootfs

import (
	"errors"
	"os"
)

// Devices returns the mounts that make a private /dev. A user namespace cannot
// create device nodes, so the harmless ones are bound from the current root.
func Devices() []Mount {
	mounts := []Mount{
		{Target: "/dev", Type: "tmpfs", Options: "mode=755,size=65536k"},
		{Target: "/dev/pts", Type: "devpts", Options: "newinstance,ptmxmode=0666,mode=0620"},
	}
	for _, name := range []string{"null", "zero", "full", "random", "urandom", "tty"} {
		mounts = append(mounts, Mount{Target: "/dev/" + name, Source: "/dev/" + name})
	}
	return mounts
}

// LinkDevices adds the customary symbolic links to /dev, after Enter.
func LinkDevices() error {
	for name, target := range map[string]string{
		"fd":     "/proc/self/fd",
		"stdin":  "/proc/self/fd/0",
		"stdout": "/proc/self/fd/1",
		"stderr": "/proc/self/fd/2",
		"ptmx":   "pts/ptmx",
	} {
		// A pod may have mounted its node's /dev, which has them.
		if err := os.Symlink(target, "/dev/"+name); err != nil && !errors.Is(err, os.ErrExist) {
			return err
		}
	}
	return nil
}
