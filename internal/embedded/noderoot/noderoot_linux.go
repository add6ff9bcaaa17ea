// Package noderoot gives the control plane and each node a root filesystem of
// their own that holds none of the user's files. The control plane's is in memory.
// A node's is in the cluster's folder, if that can hold what pods write.
package noderoot

import (
	"bufio"
	"debug/elf"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/seatrial/seatrial/internal/embedded/rootfs"
	"github.com/seatrial/seatrial/internal/sys/host/cgroup"
	"github.com/seatrial/seatrial/internal/sys/reexec"
)

const cgroupDir = PrivateDir + "/cgroup"

// Shared says where the folders that the supervisor shares with the cluster are found in the current root.
type Shared struct {
	LayersDir, ImageSocket string
	// Cgroup is zero if the host delegates none.
	Cgroup cgroup.Set
	// NodesDir is empty if the cluster's root cannot own a folder on disk.
	NodesDir string
}

// Inside returns the paths that hold once a root has been entered.
func (s Shared) Inside() Shared {
	inside := Shared{LayersDir: LayersDir, ImageSocket: ImageSocket}
	inside.Cgroup = s.Cgroup.MountedIn(cgroupDir)
	return inside
}

// Root is a root filesystem that is ready to be entered.
type Root struct {
	plan *rootfs.Plan
	// Env lets this binary be executed again inside the root.
	Env []string
}

// StageControlPlane prepares the control plane's root from the user's.
func StageControlPlane(shared Shared) (*Root, error) {
	var own []rootfs.Mount
	if shared.NodesDir != "" {
		own = append(own, rootfs.Mount{Target: NodesDir, Source: shared.NodesDir})
	}
	return stage(rootfs.Mount{Type: "tmpfs"}, own, shared)
}

// StageNode prepares a node's root from the control plane's.
func StageNode(name string, shared Shared, storage Storage) (*Root, error) {
	if !storage.Roots {
		return stage(rootfs.Mount{Type: "tmpfs"}, nil, shared)
	}
	root, writable := filepath.Join(NodesDir, name, "root"), filepath.Join(NodesDir, name, "writable")
	for _, dir := range []string{root + PodsDir, writable} {
		if err := os.MkdirAll(dir, 0o755); err != nil {
			return nil, err
		}
	}
	// Sockets and keys stay in memory, and so do the kubelet's checkpoints, which it syncs for each new pod.
	var own []rootfs.Mount
	for _, dir := range []string{"/run", "/etc/kubernetes", filepath.Dir(PodsDir)} {
		own = append(own, rootfs.Mount{Target: dir, Type: "tmpfs", Options: "mode=755"})
	}
	own = append(own, rootfs.Mount{Target: PodsDir, Source: root + PodsDir})
	if storage.Layers {
		own = append(own, rootfs.Mount{Target: WritableDir, Source: writable})
	}
	return stage(rootfs.Mount{Source: root}, own, shared)
}

func stage(root rootfs.Mount, own []rootfs.Mount, shared Shared) (*Root, error) {
	libraries, searchPath, err := sharedLibraries()
	if err != nil {
		return nil, fmt.Errorf("finding this program's shared libraries: %w", err)
	}
	mounts := slices.Concat(own, rootfs.Devices(), libraries, []rootfs.Mount{
		{Target: "/proc", Type: "proc"},
		{Target: "/sys", Type: "sysfs"},
		{Target: LayersDir, Source: shared.LayersDir},
		{Target: ImageSocket, Source: shared.ImageSocket},
	})
	targets := shared.Inside().Cgroup.Folders()
	for i, source := range shared.Cgroup.Folders() {
		mounts = append(mounts, rootfs.Mount{Target: string(targets[i]), Source: string(source)})
	}
	plan, err := rootfs.Stage(root, mounts)
	if err != nil {
		return nil, err
	}
	// The C library's resolver would look for plug-ins that are not there.
	env := []string{"GODEBUG=netdns=go"}
	if searchPath != "" {
		env = append(env, "LD_LIBRARY_PATH="+searchPath)
	}
	return &Root{plan: plan, Env: env}, nil
}

// Enter moves the whole process into the root and sets its host name.
func (r *Root) Enter(hostname, nameserver string) error {
	unix.Umask(0o022)
	if err := r.plan.Enter(); err != nil {
		return err
	}
	if err := rootfs.LinkDevices(); err != nil {
		return err
	}
	if err := unix.Sethostname([]byte(hostname)); err != nil {
		return fmt.Errorf("setting the host name: %w", err)
	}
	for _, dir := range []string{"/etc", "/tmp", "/var/lib", "/var/log", "/dev/shm"} {
		if err := os.MkdirAll(dir, 0o755); err != nil {
			return err
		}
	}
	for _, dir := range []string{"/tmp", "/dev/shm"} {
		if err := os.Chmod(dir, os.ModeSticky|0o777); err != nil {
			return err
		}
	}
	if err := os.Symlink("/run", "/var/run"); err != nil {
		return err
	}
	return WriteFiles("/etc", map[string][]byte{
		"hostname":    []byte(hostname + "\n"),
		"hosts":       []byte("127.0.0.1\tlocalhost " + hostname + "\n"),
		"resolv.conf": []byte("nameserver " + nameserver + "\n"),
		"passwd":      []byte("root:x:0:0:root:/:/sbin/nologin\n"),
		"group":       []byte("root:x:0:\n"),
	})
}

// WriteFiles writes files by name into dir, which it creates.
func WriteFiles(dir string, files map[string][]byte) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	for name, content := range files {
		if err := os.WriteFile(filepath.Join(dir, name), content, 0o644); err != nil {
			return err
		}
	}
	return nil
}

// sharedLibraries returns the mounts and search path that this binary needs in
// order to start. A plain `go build` links the C library; `make build` does not.
func sharedLibraries() ([]rootfs.Mount, string, error) {
	loader, err := dynamicLoader()
	if err != nil || loader == "" {
		return nil, "", err
	}
	mapped, err := os.Open("/proc/self/maps")
	if err != nil {
		return nil, "", err
	}
	defer func() { _ = mapped.Close() }()
	mounts, searchPath := libraryMounts(loader, mapped)
	return mounts, searchPath, nil
}

// libraryMounts returns a mount for the loader and for each shared library in a
// process's memory map, and the search path that finds those libraries.
func libraryMounts(loader string, memoryMap io.Reader) ([]rootfs.Mount, string) {
	files := map[string]bool{loader: true}
	dirs := map[string]bool{}
	for lines := bufio.NewScanner(memoryMap); lines.Scan(); {
		fields := strings.Fields(lines.Text())
		file := fields[len(fields)-1]
		if filepath.IsAbs(file) && strings.Contains(filepath.Base(file), ".so") {
			files[file] = true
			dirs[filepath.Dir(file)] = true
		}
	}
	var mounts []rootfs.Mount
	for _, file := range slices.Sorted(maps.Keys(files)) {
		mounts = append(mounts, rootfs.Mount{Target: file, Source: file, ReadOnly: true})
	}
	return mounts, strings.Join(slices.Sorted(maps.Keys(dirs)), ":")
}

// dynamicLoader returns the path of this binary's loader, or "" if it is linked statically.
func dynamicLoader() (string, error) {
	binary, err := elf.Open(reexec.Self)
	if err != nil {
		return "", err
	}
	defer func() { _ = binary.Close() }()
	for _, segment := range binary.Progs {
		if segment.Type == elf.PT_INTERP {
			name, err := io.ReadAll(segment.Open())
			return strings.TrimRight(string(name), "\x00"), err
		}
	}
	return "", nil
}
