//go:build !quick

package image

import (
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/seatrial/seatrial/internal/project/config"
	"github.com/seatrial/seatrial/internal/project/input"
)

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
	hook.LDFlags = "-X main.v=1"
	if build(t, store, hook).Cached {
		t.Error("new ldflags gave the old image")
	}
	for want, spec := range map[string]config.Image{
		"package main": {Go: filepath.Join(dir, "library")},
		"nonsense":     {Go: dir, Env: map[string]string{"GOARCH": "nonsense"}},
	} {
		_, err := tryBuild(t, store, spec)
		_, isInput := errors.AsType[*input.Error](err)
		if err == nil || !strings.Contains(err.Error(), want) || isInput != (want == "package main") {
			t.Errorf("got %v, want an error about %s", err, want)
		}
	}
}
