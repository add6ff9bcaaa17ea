// Package noderoot gives the control plane and each node a root filesystem of
// their own, in memory, that holds none of the user's files.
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

// What the supervisor shares with the cluster appears at these paths.
const (
	PrivateDir  = "/run/seatrial"
	LayersDir   = PrivateDir + "/layers"
	ImageSocket = PrivateDir + "/images.sock"
	cgroupDir   = PrivateDir + "/cgroup"
)

// Shared says where those are found in the current root.
type Shared struct {
	LayersDir, ImageSocket string
	// Cgroup is zero if the host delegates none.
	Cgroup cgroup.Set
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

// Stage prepares a root from the current one.
func Stage(shared Shared) (*Root, error) {
	libraries, searchPath, err := sharedLibraries()
	if err != nil {
		return nil, fmt.Errorf("finding this program's shared libraries: %w", err)
	}
	mounts := slices.Concat(rootfs.Devices(), libraries, []rootfs.Mount{
		{Target: "/proc", Type: "proc"},
		{Target: "/sys", Type: "sysfs"},
		{Target: LayersDir, Source: shared.LayersDir},
		{Target: ImageSocket, Source: shared.ImageSocket},
	})
	targets := shared.Inside().Cgroup.Folders()
	for i, source := range shared.Cgroup.Folders() {
		mounts = append(mounts, rootfs.Mount{Target: string(targets[i]), Source: string(source)})
	}
	plan, err := rootfs.Stage(rootfs.Mount{Type: "tmpfs"}, mounts)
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
