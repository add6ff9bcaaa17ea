package noderoot

import (
	"fmt"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// MountLayer mounts at target an unpacked image with a writable layer, which it keeps beneath dir.
func MountLayer(image, dir, target string) error {
	upper, work := filepath.Join(dir, "upper"), filepath.Join(dir, "work")
	for _, folder := range []string{upper, work, target} {
		if err := os.MkdirAll(folder, 0o755); err != nil {
			return err
		}
	}
	// Without volatile, each unmount would wait until all of the disk's filesystem had been synced.
	options := fmt.Sprintf("lowerdir=%s,upperdir=%s,workdir=%s,userxattr,volatile", image, upper, work)
	if err := unix.Mount("overlay", target, "overlay", 0, options); err != nil {
		return &os.PathError{Op: "mount", Path: target, Err: err}
	}
	// The kernel makes these with mode 000, which would stop the user's own `rm -r` after a crash.
	for _, folder := range []string{"work", "work/incompat", "work/incompat/volatile"} {
		_ = os.Chmod(filepath.Join(work, folder), 0o700)
	}
	return nil
}
