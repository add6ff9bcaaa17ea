package rootfs

import (
	"os"
	"path/filepath"
	"testing"

	"golang.org/x/sys/unix"
)

func TestMakeMountPoint(t *testing.T) {
	dir := t.TempDir()
	for link, target := range map[string]string{"relative": "run/real", "absolute": dir + "/elsewhere"} {
		if err := os.Symlink(target, filepath.Join(dir, link)); err != nil {
			t.Fatal(err)
		}
	}
	for _, c := range []struct {
		target, created string
		folder          bool
	}{
		{"a/b", "a/b", true},
		{"c/d", "c/d", false},
		{"relative/secrets", "run/real/secrets", true},
		{"absolute", "elsewhere", false},
	} {
		for range 2 { // The second call finds it there.
			if err := MakeMountPoint(filepath.Join(dir, c.target), c.folder); err != nil {
				t.Fatal(err)
			}
		}
		if info, err := os.Lstat(filepath.Join(dir, c.created)); err != nil || info.IsDir() != c.folder {
			t.Errorf("%+v: got %v, %v", c, info, err)
		}
	}
}

func TestAccessTimeAttributesRepeatThoseOfAMount(t *testing.T) {
	for _, c := range []struct {
		stat unix.Statfs_t
		want int
	}{
		{unix.Statfs_t{Flags: unix.ST_RELATIME}, unix.MOUNT_ATTR_RELATIME},
		{unix.Statfs_t{}, unix.MOUNT_ATTR_STRICTATIME},
		{unix.Statfs_t{Flags: unix.ST_NOATIME}, unix.MOUNT_ATTR_NOATIME},
		{unix.Statfs_t{Flags: unix.ST_RELATIME | unix.ST_NODIRATIME}, unix.MOUNT_ATTR_NODIRATIME},
	} {
		if got := accessTimeAttributes(c.stat); got != c.want {
			t.Errorf("flags %#x: got %#x, want %#x", c.stat.Flags, got, c.want)
		}
	}
}
