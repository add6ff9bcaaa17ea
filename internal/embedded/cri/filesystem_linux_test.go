package cri

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"golang.org/x/sys/unix"
	cri "k8s.io/cri-api/pkg/apis/runtime/v1"
	"pgregory.net/rapid"

	"github.com/seatrial/seatrial/internal/embedded/rootfs"
)

func TestAVolumeReplacesTheStandardMountsBeneathIt(t *testing.T) {
	for _, c := range []struct {
		volume, standard string
		want             bool
	}{
		{"/dev/shm", "/dev/shm", true},
		{"/dev", "/dev/null", true},
		{"/etc/resolv.conf", "/etc/resolv.conf", true},
		{"/dev/shm", "/dev", false},
		{"/dev/n", "/dev/null", false},
		{"/etc", "/etc/resolv.conf", false},
		{"/", "/dev", false},
	} {
		f := containerOf(v1.Config{}, nil).filesystemWith([]rootfs.Mount{{Target: c.volume, Source: "/volume"}})
		kept := slices.ContainsFunc(f.Mounts, func(m rootfs.Mount) bool { return m.Target == c.standard && m.Source != "/volume" })
		if kept == c.want {
			t.Errorf("a volume at %s replaces %s: got %t", c.volume, c.standard, !kept)
		}
	}
}

func TestAFolderIsMountedBeforeWhatIsInsideIt(t *testing.T) {
	volumes := []rootfs.Mount{{Target: "/a"}, {Target: "/a/b"}, {Target: "/a/b/c"}, {Target: "/etc"}, {Target: "/dev/shm/x"}}
	rapid.Check(t, func(t *rapid.T) {
		mounts := containerOf(v1.Config{}, nil).filesystemWith(rapid.Permutation(volumes).Draw(t, "volumes")).Mounts
		for i, later := range mounts {
			for _, earlier := range mounts[:i] {
				if strings.HasPrefix(earlier.Target, later.Target+"/") {
					t.Fatalf("%s hides %s", later.Target, earlier.Target)
				}
			}
		}
	})
}

func TestEvenAPrivilegedPodDoesNotSeeTheImageCache(t *testing.T) {
	volumes := []rootfs.Mount{{Target: "/host", Source: "/"}, {Target: "/r", Source: "/run"}, {Target: "/other", Source: "/run/sea"}}
	for _, c := range []struct {
		privileged bool
		want       []string
	}{
		{false, []string{"/proc/kcore", "/host/run/seatrial", "/r/seatrial"}},
		{true, []string{"/host/run/seatrial", "/r/seatrial"}},
	} {
		config := withSecurity(&securityContext{Privileged: c.privileged, MaskedPaths: []string{"/proc/kcore"}})
		if got := containerOf(v1.Config{}, config).filesystemWith(volumes).MaskedPaths; !slices.Equal(got, c.want) {
			t.Errorf("privileged: %t: got %v, want %v", c.privileged, got, c.want)
		}
	}
}

func TestAHostPathIsCreatedAndKeepsItsOptions(t *testing.T) {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	got, err := new(service).volumeMount(t.Context(), &cri.Mount{
		ContainerPath: "data/", HostPath: dir + "/new", Readonly: true, Propagation: cri.MountPropagation_PROPAGATION_HOST_TO_CONTAINER,
	})
	must(t, err)
	if want := (rootfs.Mount{Target: "/data", Source: dir + "/new", ReadOnly: true, Propagation: unix.MS_SLAVE}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
	if info, err := os.Stat(dir + "/new"); err != nil || !info.IsDir() {
		t.Errorf("the folder was not made: %v", err)
	}
}
