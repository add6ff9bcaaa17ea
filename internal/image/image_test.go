package image

import (
	"os"
	"path/filepath"
	"testing"
	"testing/fstest"
	"time"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/api/imageset"
	"github.com/seatrial/seatrial/internal/project/config"
)

func folder(t *testing.T, files map[string]string) string {
	dir, tree := t.TempDir(), fstest.MapFS{}
	for name, content := range files {
		tree[name] = &fstest.MapFile{Data: []byte(content)}
	}
	if err := os.CopyFS(dir, tree); err != nil {
		t.Fatal(err)
	}
	return dir
}

func tryBuild(t *testing.T, store *Store, spec config.Image) (imageset.Set, error) {
	return store.BuildAll(t.Context(), &config.Config{Images: []config.Image{spec}}, event.Discard)
}

func build(t *testing.T, store *Store, spec config.Image) imageset.Image {
	t.Helper()
	built, err := tryBuild(t, store, spec)
	if err != nil {
		t.Fatal(err)
	}
	return built[0]
}

func TestAFolderIsCachedByContent(t *testing.T) {
	store, files := OpenStore(t.TempDir()), map[string]string{"etc/motd": "one"}
	first := build(t, store, config.Image{Dir: folder(t, files)})
	twin := folder(t, files)
	if err := os.Chtimes(filepath.Join(twin, "etc/motd"), time.Unix(1, 0), time.Unix(1, 0)); err != nil {
		t.Fatal(err)
	}
	if second := build(t, store, config.Image{Dir: twin}); first.Cached || !second.Cached || second.ID != first.ID {
		t.Errorf("the same files gave %+v and then %+v", first, second)
	}
	if changed := build(t, store, config.Image{Dir: folder(t, map[string]string{"etc/motd": "two"})}); changed.ID == first.ID {
		t.Error("other files gave the same image")
	}
}

func TestAnIDIsNotAPath(t *testing.T) {
	cache := folder(t, map[string]string{"images/v1/blobs/sha256/x": "", "images/v1/private": "{}"})
	if _, err := OpenStore(cache).Layer("sha256:../../private"); err == nil {
		t.Error("a file outside the blobs was opened")
	}
}

func TestSuggest(t *testing.T) {
	built := imageset.Set{{Name: "example.com/operator:v1"}, {Name: "controller"}}
	for ref, want := range map[string]string{
		"example.com/operator:v2": "; seatrial.yaml builds example.com/operator:v1",
		"controler:latest":        "; seatrial.yaml builds controller",
		"nginx":                   "",
	} {
		if got := Suggest(built, ref); got != want {
			t.Errorf("%s: got %q, want %q", ref, got, want)
		}
	}
}

func TestLocatePackage(t *testing.T) {
	project := folder(t, map[string]string{"go.mod": "", "tools/go.mod": ""})
	for source, want := range map[string][2]string{
		project:                   {project, "."},
		project + "/cmd/main.go":  {project, "./cmd/main.go"},
		project + "/tools/hook":   {project + "/tools", "./hook"},
		"example.com/other/agent": {project, "example.com/other/agent"},
	} {
		if dir, target := locatePackage(project, source); [2]string{dir, target} != want {
			t.Errorf("%s: got %s in %s, want %q", source, target, dir, want)
		}
	}
}

func TestProgramName(t *testing.T) {
	for _, c := range []struct{ source, importPath, want string }{
		{"/p/cmd/manager", "example.com/p/cmd/manager", "manager"},
		{"/p", "example.com/operator/v12", "operator"},
		{"/p/cmd/main.go", "command-line-arguments", "main"},
	} {
		if got := programName(c.source, c.importPath); got != c.want {
			t.Errorf("%s: got %s, want %s", c.source, got, c.want)
		}
	}
}
