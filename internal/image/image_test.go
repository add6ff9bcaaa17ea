package image

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/project/config"
	"github.com/seatrial/seatrial/internal/project/input"
)

func TestMatch(t *testing.T) {
	set := Set{{Name: "example.com/a:v1", ID: "tagged"}, {Name: "example.com/a", ID: "any"}, {Name: "b:latest", ID: "latest"}}
	for ref, want := range map[string]string{
		"example.com/a":    "any",
		"example.com/a:v2": "any",
		"example.com/a:v1": "tagged",
		"example.com/ab":   "",
		"b":                "latest",
		"library/b":        "latest",
		"b:v1":             "",
		"Not An Image":     "",
		"example.com/a:v1@sha256:" + strings.Repeat("0", 64): "",
	} {
		if got, found := set.Match(ref); got.ID != want || found != (want != "") {
			t.Errorf("%q matches %q, want %q", ref, got.ID, want)
		}
	}
}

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

func build(t *testing.T, store *Store, spec config.Image) Image {
	t.Helper()
	built, err := store.BuildAll(t.Context(), &config.Config{Images: []config.Image{spec}}, event.Discard)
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

func TestGoProgram(t *testing.T) {
	store := OpenStore(t.TempDir())
	dir := folder(t, map[string]string{
		"go.mod":             "module example.com/operator/v2\n",
		"main.go":            "package main\nfunc main() {}\n",
		"cmd/hook/main.go":   "package main\nvar v string\nfunc main() { println(v) }\n",
		"library/library.go": "package library\n",
	})
	for source, want := range map[string]string{".": "/operator", "cmd/hook": "/hook", "main.go": "/main"} {
		settings, err := store.Config(build(t, store, config.Image{Go: filepath.Join(dir, source)}).ID)
		if err != nil || !slices.Equal(settings.Config.Entrypoint, []string{want}) {
			t.Errorf("%s: got %+v, %v; want the entrypoint %s", source, settings, err, want)
		}
	}
	hook := config.Image{Go: filepath.Join(dir, "cmd/hook")}
	if !build(t, store, hook).Cached {
		t.Error("an unchanged program was built anew")
	}
	if hook.LDFlags = "-X main.v=1"; build(t, store, hook).Cached {
		t.Error("new ldflags gave the old image")
	}
	for want, spec := range map[string]config.Image{
		"package main": {Go: filepath.Join(dir, "library")},
		"nonsense":     {Go: dir, Env: map[string]string{"GOARCH": "nonsense"}},
	} {
		_, err := store.BuildAll(t.Context(), &config.Config{Images: []config.Image{spec}}, event.Discard)
		if _, isInput := errors.AsType[*input.Error](err); err == nil || !strings.Contains(err.Error(), want) || isInput != (want == "package main") {
			t.Errorf("got %v, want an error about %s", err, want)
		}
	}
}

func TestAnIDIsNotAPath(t *testing.T) {
	cache := folder(t, map[string]string{"images/v1/blobs/sha256/x": "", "images/v1/private": "{}"})
	if _, err := OpenStore(cache).Layer("sha256:../../private"); err == nil {
		t.Error("a file outside the blobs was opened")
	}
}
