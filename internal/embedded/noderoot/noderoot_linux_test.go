package noderoot

import (
	"slices"
	"strings"
	"testing"

	"github.com/seatrial/seatrial/internal/embedded/rootfs"
	"github.com/seatrial/seatrial/internal/sys/host/cgroup"
)

func TestLibraryMounts(t *testing.T) {
	const memoryMap = `00400000-00500000 r-xp 00000000 08:01 1 /home/me.so/seatrial
c000000000-c000400000 rw-p 00000000 00:00 0
7f00-7f10 r--p 00000000 08:01 2 /usr/lib/libc.so.6
7f10-7f20 r-xp 00028000 08:01 2 /usr/lib/libc.so.6
7f20-7f30 r-xp 00000000 08:01 3 /opt/lib/libresolv.so.2
7ffd-7ffe rw-p 00000000 00:00 0 [stack]
`
	mounts, searchPath := libraryMounts("/lib64/ld.so", strings.NewReader(memoryMap))
	var want []rootfs.Mount
	for _, file := range []string{"/lib64/ld.so", "/opt/lib/libresolv.so.2", "/usr/lib/libc.so.6"} {
		want = append(want, rootfs.Mount{Target: file, Source: file, ReadOnly: true})
	}
	if !slices.Equal(mounts, want) || searchPath != "/opt/lib:/usr/lib" {
		t.Errorf("got %v and the search path %q", mounts, searchPath)
	}
}

func TestInsideHasACgroupOnlyIfTheClusterHas(t *testing.T) {
	for outside, want := range map[cgroup.Set]cgroup.Set{{}: {}, {Memory: "/sys/fs/cgroup/own"}: {Memory: cgroupDir + "/0"}} {
		got := Shared{LayersDir: "/cache", ImageSocket: "/state/images.sock", Cgroup: outside}.Inside()
		if got != (Shared{LayersDir: LayersDir, ImageSocket: ImageSocket, Cgroup: want}) {
			t.Errorf("%q: got %+v", outside, got)
		}
	}
}
