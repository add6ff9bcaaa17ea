package builder

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	securejoin "github.com/cyphar/filepath-securejoin"
	"golang.org/x/sys/unix"

	"github.com/seatrial/seatrial/internal/embedded/rootfs"
	"github.com/seatrial/seatrial/internal/image/runstep"
	"github.com/seatrial/seatrial/internal/sys/filelock"
)

// mounts returns all of the command's mounts, with each folder before what is inside it.
func (b *builder) mounts(ctx context.Context, network []networkFile) ([]rootfs.Mount, error) {
	if err := b.lockCaches(ctx); err != nil {
		return nil, err
	}
	var wanted []runstep.Mount
	for _, file := range network {
		wanted = append(wanted, runstep.Mount{Type: runstep.File, Target: file.path, Content: []byte(file.content), Mode: 0o644})
	}
	if b.SingleID {
		wanted = append(wanted, runstep.Mount{Type: runstep.File, Target: aptConfigPath, Content: []byte(aptConfig), Mode: 0o644})
	}
	for _, mount := range b.Step.Mounts {
		mount.ReadOnly = mount.ReadOnly || mount.Type == runstep.File
		wanted = append(wanted, mount)
	}
	all := append(rootfs.Devices(),
		rootfs.Mount{Target: "/proc", Type: "proc"},
		// Only the owner of a network namespace may mount a new sysfs.
		rootfs.Mount{Target: "/sys", Source: "/sys", ReadOnly: true, Recursive: true},
		rootfs.Mount{Target: "/dev/shm", Type: "tmpfs"},
	)
	for _, mount := range wanted {
		made, err := b.mount(ctx, mount)
		if err != nil {
			return nil, fmt.Errorf("the mount at %s: %w", mount.Target, err)
		}
		all = append(all, made)
	}
	slices.SortStableFunc(all, func(a, b rootfs.Mount) int {
		return cmp.Compare(strings.Count(a.Target, "/"), strings.Count(b.Target, "/"))
	})
	return all, nil
}

func (b *builder) mount(ctx context.Context, wanted runstep.Mount) (mount rootfs.Mount, err error) {
	mount = rootfs.Mount{Target: path.Clean(wanted.Target), ReadOnly: wanted.ReadOnly}
	if !path.IsAbs(mount.Target) {
		mount.Target = path.Join("/", b.Step.Dir, mount.Target)
	}
	if mount.Target == "/" {
		return mount, errors.New("it would hide the whole image; give it another target, or set WORKDIR first")
	}
	switch wanted.Type {
	case runstep.Bind:
		mount.Source, err = b.bindSource(ctx, wanted)
	case runstep.Cache:
		mount.Source, err = cacheSource(wanted)
	case runstep.File:
		mount.Source, err = b.fileSource(wanted)
	case runstep.Tmpfs:
		mount.Type = "tmpfs"
		if wanted.Size > 0 {
			mount.Options = fmt.Sprintf("size=%d", wanted.Size)
		}
	default:
		err = fmt.Errorf("unknown type %q", wanted.Type)
	}
	return mount, err
}

func (b *builder) bindSource(ctx context.Context, mount runstep.Mount) (string, error) {
	lower, err := b.stack(ctx, mount.Layers)
	if err != nil {
		return "", err
	}
	o, err := b.scratch.mountOverlay(lower)
	if err != nil {
		return "", err
	}
	source, err := securejoin.SecureJoin(o.root, mount.Source)
	if err != nil {
		return "", err
	}
	if !exists(source) {
		return "", fmt.Errorf("its source %s does not exist", mount.Source)
	}
	return source, nil
}

// fileSource keeps the file in memory, since it may be a secret.
func (b *builder) fileSource(mount runstep.Mount) (string, error) {
	dir := b.scratch.newPath()
	if err := b.scratch.mountTmpfs(dir); err != nil {
		return "", err
	}
	file := path.Join(dir, "file")
	if err := os.WriteFile(file, mount.Content, 0o600); err != nil {
		return "", err
	}
	return file, setOwnerAndMode(file, mount)
}

// cacheName differs for another owner or mode, as in BuildKit, since the folder has only one.
func cacheName(mount runstep.Mount) string {
	return fmt.Sprintf("cache-%.16x", sha256.Sum256(fmt.Appendf(nil, "%q %d %d %o", mount.ID, mount.UID, mount.GID, mount.Mode)))
}

// lockCaches takes the locks in the order of their names, so that two steps cannot wait for each other.
func (b *builder) lockCaches(ctx context.Context) error {
	exclusive := map[string]bool{}
	for _, mount := range b.Step.Mounts {
		if mount.Type == runstep.Cache {
			exclusive[cacheName(mount)] = exclusive[cacheName(mount)] || mount.Locked
		}
	}
	for _, name := range slices.Sorted(maps.Keys(exclusive)) {
		take := filelock.AwaitShared
		if exclusive[name] {
			take = filelock.Await
		}
		lock, err := take(ctx, filelock.File(name+".lock"))
		if err != nil {
			return err
		}
		b.scratch.locks = append(b.scratch.locks, lock)
	}
	return nil
}

func cacheSource(mount runstep.Mount) (string, error) {
	dir := cacheName(mount)
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return "", err
	}
	return dir, setOwnerAndMode(dir, mount)
}

func setOwnerAndMode(file string, mount runstep.Mount) error {
	if err := os.Chown(file, mount.UID, mount.GID); errors.Is(err, unix.EINVAL) {
		return beyondRange(max(mount.UID, mount.GID))
	} else if err != nil {
		return err
	}
	return unix.Chmod(file, mount.Mode)
}

// makeMountPoints creates what each mount needs: beneath root, or in the mount that it lies in, which may be read-only later.
func makeMountPoints(root string, mounts []rootfs.Mount) error {
	for i, mount := range mounts {
		parent, target := rootfs.Mount{Source: root}, mount.Target
		for _, earlier := range mounts[:i] {
			if inside, found := strings.CutPrefix(mount.Target, earlier.Target+"/"); found {
				parent, target = earlier, inside
			}
		}
		if parent.Source == "" {
			continue // That filesystem does not exist yet, and the launcher makes the mount point in it.
		}
		if err := makeMountPoint(parent.Source, target, mount); err != nil {
			return fmt.Errorf("the mount at %s: %w", mount.Target, err)
		}
	}
	return nil
}

func makeMountPoint(root, target string, mount rootfs.Mount) error {
	isFolder := true
	if mount.Source != "" {
		info, err := os.Stat(mount.Source)
		if err != nil {
			return err
		}
		isFolder = info.IsDir()
	}
	resolved, err := securejoin.SecureJoin(root, target)
	if err != nil {
		return err
	}
	if info, err := os.Stat(resolved); err == nil && info.IsDir() != isFolder {
		return errors.New("a file cannot be mounted on a folder, nor a folder on a file")
	}
	return rootfs.MakeMountPoint(resolved, isFolder)
}
