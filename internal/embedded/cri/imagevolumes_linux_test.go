package cri

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/seatrial/seatrial/internal/embedded/rootfs"
)

func withVolumes(paths ...string) *container {
	config := v1.Config{Volumes: map[string]struct{}{}}
	for _, path := range paths {
		config.Volumes[path] = struct{}{}
	}
	return containerOf(config, nil)
}

func TestAnImagesVolumeIsACopyUnlessThePodMountsItsPath(t *testing.T) {
	image, dir := t.TempDir(), t.TempDir()
	must(t, os.MkdirAll(image+"/real/state", 0o755))
	must(t, os.Chmod(image+"/real/state", 0o710))
	must(t, os.WriteFile(image+"/real/state/seed", []byte("1"), 0o640))
	must(t, os.Symlink("/real", image+"/linked"))
	c := withVolumes("/", "/claimed/", "/claimed/inner", "/linked/state", "relative", "/relative/")
	mounts, err := c.imageVolumes(image, dir, []rootfs.Mount{{Target: "/claimed"}})
	must(t, err)
	want := []rootfs.Mount{
		{Target: "/claimed/inner", Source: dir + "/0"},
		{Target: "/linked/state", Source: dir + "/1"},
		{Target: "/relative", Source: dir + "/2"},
	}
	if !slices.Equal(mounts, want) {
		t.Fatalf("got %+v, want %+v", mounts, want)
	}
	for path, mode := range map[string]os.FileMode{"/1": 0o710, "/1/seed": 0o640} {
		if info, err := os.Stat(dir + path); err != nil || info.Mode().Perm() != mode {
			t.Errorf("%s: got %v and %v, want the mode %v", path, info, err, mode)
		}
	}
	must(t, os.WriteFile(dir+"/1/seed", []byte("2"), 0o640))
	if seed, err := os.ReadFile(image + "/real/state/seed"); err != nil || string(seed) != "1" {
		t.Errorf("the image's file has %q: %v", seed, err)
	}
}

func TestAnImagesVolumeCannotBeAFile(t *testing.T) {
	image := t.TempDir()
	must(t, os.WriteFile(image+"/file", nil, 0o644))
	_, err := withVolumes("/file").imageVolumes(image, t.TempDir(), nil)
	if !strings.Contains(fmt.Sprint(err), "VOLUME /file: the image has a file") {
		t.Errorf("got %v", err)
	}
}
