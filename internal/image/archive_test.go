package image

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"pgregory.net/rapid"

	"github.com/seatrial/seatrial/internal/image/registrytest"
	"github.com/seatrial/seatrial/internal/project/config"
)

func dockerArchive(t *testing.T, images map[string]v1.Image) string {
	path, tagged := filepath.Join(t.TempDir(), "images.tar"), map[name.Tag]v1.Image{}
	for tag, image := range images {
		tagged[must(name.NewTag(tag))] = image
	}
	must(0, tarball.MultiWriteToFile(path, tagged))
	return path
}

func TestEachFormOfArchiveGivesTheSameImage(t *testing.T) {
	image, folder := imageFor(native.Architecture), t.TempDir()
	must(0, must(layout.Write(folder, empty.Index)).AppendIndex(indexOf(imageFor("s390x"), image)))
	must(0, exec.Command("tar", "-czf", folder+".tgz", "-C", folder, ".").Run())
	attested := t.TempDir()
	must(layout.Write(attested, registrytest.Attested(imageFor("s390x"), image)))
	for form, path := range map[string]string{
		"Docker, under another name": dockerArchive(t, map[string]v1.Image{"other:v1": image}),
		"Docker, one of two":         dockerArchive(t, map[string]v1.Image{"other:v1": imageFor(native.Architecture), "app:v1": image}),
		"OCI, unpacked":              folder,
		"OCI, compressed":            folder + ".tgz",
		"OCI, with attestations":     attested,
	} {
		store := OpenStore(t.TempDir())
		got := build(t, store, config.Image{Name: "app", Archive: path})
		if got.ID != idOf(image) || !store.isComplete(must(image.ConfigName())) {
			t.Errorf("%s: got %s", form, got.ID)
		}
	}
}

func TestAnArchiveMayHaveZstdLayers(t *testing.T) {
	image, dir := registrytest.Zstd(native.Architecture, make([]byte, 1024)), t.TempDir()
	path := must(layout.Write(dir, empty.Index))
	must(0, path.AppendImage(image))
	file := filepath.Join(dir, "blobs/sha256", must(must(image.Layers())[0].Digest()).Hex)
	plain := must(os.ReadFile(file))
	for _, layer := range []string{string(plain), "\x50\x2a\x4d\x18\x04\x00\x00\x00skip" + string(plain)} {
		must(0, os.WriteFile(file, []byte(layer), 0o600))
		if got := build(t, OpenStore(t.TempDir()), config.Image{Name: "app", Archive: dir}); got.ID != idOf(image) {
			t.Errorf("got %s", got.ID)
		}
	}
}

func TestArchivesThatCannotBeUsed(t *testing.T) {
	rootfs := filepath.Join(t.TempDir(), "rootfs.tar")
	must(0, exec.Command("tar", "-cf", rootfs, "archive_test.go").Run())
	for cause, path := range map[string]string{
		"linux/s390x":     dockerArchive(t, map[string]v1.Image{"app": imageFor("s390x")}),
		"holds 2 images":  dockerArchive(t, map[string]v1.Image{"a": imageFor(""), "b": imageFor("")}),
		"root filesystem": rootfs,
	} {
		_, err := tryBuild(t, OpenStore(t.TempDir()), config.Image{Name: "app", Archive: path})
		if err == nil || !strings.Contains(err.Error(), "the image app") || !strings.Contains(err.Error(), cause) {
			t.Errorf("got %v, want %q", err, cause)
		}
	}
}

func TestADamagedArchiveLeavesTheCacheSound(t *testing.T) {
	image := imageFor(native.Architecture)
	whole := dockerArchive(t, map[string]v1.Image{"app": image})
	data, damaged := must(os.ReadFile(whole)), filepath.Join(t.TempDir(), "damaged.tar")
	rapid.Check(t, func(r *rapid.T) {
		broken, at := slices.Clone(data), rapid.IntRange(0, len(data)-1).Draw(r, "at")
		broken[at] ^= 0x10
		if rapid.Bool().Draw(r, "cut") {
			broken = broken[:at]
		}
		must(0, os.WriteFile(damaged, broken, 0o600))
		store := OpenStore(t.TempDir())
		_, _ = tryBuild(t, store, config.Image{Name: "app", Archive: damaged})
		build(t, store, config.Image{Name: "app", Archive: whole})
		for _, layer := range must(image.ConfigFile()).RootFS.DiffIDs {
			file := must(store.Layer(layer.String()))
			got, _, _ := v1.SHA256(file)
			_ = file.Close()
			if got != layer {
				r.Fatalf("the layer %s holds %s", layer, got)
			}
		}
	})
}

func TestADamagedLayerIsBlamedOnTheArchive(t *testing.T) {
	image, dir := imageFor(native.Architecture), t.TempDir()
	must(0, must(layout.Write(dir, empty.Index)).AppendImage(image))
	second := must(must(image.Layers())[1].Digest())
	must(0, os.WriteFile(filepath.Join(dir, "blobs", second.Algorithm, second.Hex), []byte("other"), 0o600))
	_, err := tryBuild(t, OpenStore(t.TempDir()), config.Image{Name: "app", Archive: dir})
	const want = "the archive is corrupt: layer 2 of 2: its content does not match its digest"
	if err == nil || !strings.HasSuffix(err.Error(), want) {
		t.Errorf("got %v", err)
	}
}
