package cri

import (
	"crypto/rand"
	"os"
	"slices"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"
	cri "k8s.io/cri-api/pkg/apis/runtime/v1"
)

func TestWhenADiskIsFull(t *testing.T) {
	for name, c := range map[string]struct {
		stat unix.Statfs_t
		want bool
	}{
		"a large disk with 100 MB": {stat: unix.Statfs_t{Bsize: 1000, Blocks: 1e9, Bavail: 1e5, Files: 1e6, Ffree: 1e3}},
		"a large disk with 10 MB":  {stat: unix.Statfs_t{Bsize: 1000, Blocks: 1e9, Bavail: 1e4, Bfree: 1e7}, want: true},
		"a small disk with 10 MB":  {stat: unix.Statfs_t{Bsize: 1000, Blocks: 5e4, Bavail: 1e4}},
		"ext4 that refused 1 MiB":  {stat: unix.Statfs_t{Bsize: 1024, Blocks: 40939, Bfree: 4058, Bavail: 618}, want: true},
		"no inodes":                {stat: unix.Statfs_t{Bsize: 1000, Blocks: 1e9, Bavail: 1e8, Files: 1e6}, want: true},
		"no limits":                {stat: unix.Statfs_t{Bsize: 4096}},
	} {
		if got := hasNoRoom(c.stat); got != c.want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}

func namesOf(writers []writer) []string {
	var names []string
	for _, w := range writers {
		names = append(names, w.name)
	}
	return names
}

func TestOnlyLargeWritersAreNamed(t *testing.T) {
	got := namesOf(pickLargest([]writer{{name: "small", share: 0.01}, {name: "second", share: 0.2}, {name: "first", share: 0.7}}))
	if want := []string{"first", "second"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	if report := describeFullDisk(pickLargest([]writer{{name: "bystander", share: 1e-5}})); !report.Full || report.ByPods {
		t.Errorf("got %+v", report)
	}
}

func TestAContainersWritersLeaveOutWhatIsNotItsOwn(t *testing.T) {
	box := &sandbox{config: &cri.PodSandboxConfig{
		Metadata: &cri.PodSandboxMetadata{Namespace: "shop", Name: "db"}, LogDirectory: "/var/log/pods/shop_db_1",
	}}
	c := newContainer(box, &cri.ContainerConfig{Metadata: &cri.ContainerMetadata{Name: "main"}, Mounts: []*cri.Mount{
		{ContainerPath: "/data", HostPath: "/var/lib/kubelet/pods/1/volumes/data"},
		{ContainerPath: "/read", HostPath: "/data", Readonly: true},
		{ContainerPath: "/host", HostPath: "/"},
		{ContainerPath: "/logs", HostPath: "/var/log"},
	}})
	const who = "Pod shop/db, container main, "
	want := []string{who + "its writable layer", who + "its image's VOLUME", who + "its log", who + "the volume at /data"}
	if got := namesOf(c.writers()); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAFileIsMeasuredOnce(t *testing.T) {
	const size = 1 << 20
	dir, content := t.TempDir(), make([]byte, size)
	_, _ = rand.Read(content) // Some filesystems compress.
	must(t, os.WriteFile(dir+"/file", content, 0o600))
	must(t, os.Link(dir+"/file", dir+"/link"))
	var stat syscall.Stat_t
	must(t, syscall.Stat(dir, &stat))
	seen := map[uint64]bool{}
	if got := measureFolder(dir, stat.Dev+1, seen); got != (diskUsage{}) {
		t.Errorf("on another device: got %v", got)
	}
	if got := measureFolder(dir, stat.Dev, seen); got.files != 2 || got.bytes < size || got.bytes >= 2*size {
		t.Errorf("got %v", got)
	}
	if got := measureFolder(dir, stat.Dev, seen); got != (diskUsage{}) {
		t.Errorf("a second time: got %v", got)
	}
}
