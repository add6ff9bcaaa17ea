package hostlaunch

import (
	"cmp"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/seatrial/seatrial/internal/embedded/rootfs"
	"github.com/seatrial/seatrial/internal/operator/host"
)

// enterRoot makes the mounts. A mount point that this machine lacks is not made on its disk. The nearest
// folder that exists is replaced by one in memory, which shows the same entries and can take more.
func enterRoot(wanted []host.Mount) error {
	var volumes []rootfs.Mount
	replaced := map[string]bool{}
	for _, mount := range wanted {
		existing, missing := splitExisting(mount.Target)
		if missing != "" && isShared(existing) {
			// What the command writes to /tmp must really be there, so an empty folder is made and left.
			first, _, _ := strings.Cut(missing, "/")
			if info, err := os.Stat(mount.Source); first != missing || err == nil && info.IsDir() {
				_ = os.Mkdir(filepath.Join(existing, first), 0o755) // Without it, all of /tmp is replaced.
			}
			existing, missing = splitExisting(mount.Target)
		}
		if missing != "" {
			replaced[existing] = true
		}
		volumes = append(volumes, rootfs.Mount{Source: mount.Source, Target: filepath.Join(existing, missing)})
	}
	root := rootfs.Mount{Source: "/", Propagation: unix.MS_SLAVE}
	if replaced["/"] {
		root = rootfs.Mount{Type: "tmpfs"}
	}
	var mounts []rootfs.Mount
	links := map[string]string{}
	// A folder sorts before what is inside it.
	for _, dir := range slices.Sorted(maps.Keys(replaced)) {
		entries, err := mirror(dir, links)
		if err != nil {
			return err
		}
		mounts = append(mounts, entries...)
	}
	slices.SortStableFunc(volumes, func(a, b rootfs.Mount) int { return cmp.Compare(a.Target, b.Target) })
	plan, err := rootfs.Stage(root, append(mounts, volumes...))
	if err != nil {
		return err
	}
	if err := plan.Enter(); err != nil {
		return err
	}
	for path, target := range links {
		_ = os.Symlink(target, path) // A volume may have taken its place.
	}
	return nil
}

// splitExisting returns the real path of as much of a path as exists, and the rest.
func splitExisting(path string) (existing, missing string) {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved, ""
	}
	existing, missing = splitExisting(filepath.Dir(path))
	return existing, filepath.Join(missing, filepath.Base(path))
}

func isShared(dir string) bool {
	info, err := os.Stat(dir)
	return err == nil && info.Mode()&fs.ModeSticky != 0
}

// mirror returns the mounts that rebuild a folder in memory, and adds its symbolic links to links.
func mirror(dir string, links map[string]string) ([]rootfs.Mount, error) {
	var mounts []rootfs.Mount
	if dir != "/" {
		mounts = append(mounts, rootfs.Mount{Target: dir, Type: "tmpfs", Options: "mode=755"})
	}
	entries, err := os.ReadDir(dir)
	// Of a folder that the user may not read, nothing is lost.
	if err != nil && !os.IsPermission(err) {
		return nil, err
	}
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		if target, err := os.Readlink(path); err == nil {
			links[path] = target
		} else if _, err := os.Stat(path); err == nil {
			mounts = append(mounts, rootfs.Mount{Source: path, Target: path, Propagation: unix.MS_SLAVE})
		}
	}
	return mounts, nil
}
