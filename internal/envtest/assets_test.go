package envtest

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"testing"

	"github.com/seatrial/seatrial/internal/project/input"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// fakeBinary returns a path that stands for seatrial's, and that leads to a standard program.
func fakeBinary(t *testing.T, program string) string {
	t.Helper()
	target, err := exec.LookPath(program)
	check(t, err)
	path := filepath.Join(t.TempDir(), "seatrial")
	check(t, os.WriteFile(path, []byte("#!/bin/sh\nexec "+target+" \"${0##*/}\"\n"), 0o700))
	return path
}

func TestEachChoiceOfSettingsKeepsItsOwnFolder(t *testing.T) {
	cache, binary := t.TempDir(), fakeBinary(t, "echo")
	seen := map[Assets]bool{}
	for _, settings := range []Settings{{}, {Kubernetes: "v1.35.0"}, {Controllers: []string{"gc"}}} {
		first, err := Prepare(t.Context(), cache, binary, settings)
		check(t, err)
		check(t, os.Remove(first.path("kubectl")))
		second, err := Prepare(t.Context(), cache, binary, settings)
		check(t, err)
		if first != second || seen[first] {
			t.Errorf("%+v got %s and then %s, after %v", settings, first, second, seen)
		}
		seen[first] = true
		if _, err := os.Stat(first.path("kubectl")); err != nil {
			t.Errorf("the folder was not repaired: %v", err)
		}
		if got, err := SettingsOf(first.path("kube-apiserver")); err != nil || !reflect.DeepEqual(got, settings) {
			t.Errorf("the server finds %+v (%v), want %+v", got, err, settings)
		}
	}
}

func TestANewBuildAtTheSamePathIsAskedAgain(t *testing.T) {
	cache, binary := t.TempDir(), fakeBinary(t, "echo")
	assets, err := Prepare(t.Context(), cache, binary, Settings{})
	check(t, err)
	if help, _ := os.ReadFile(assets.path("etcd.help")); string(help) != "etcd\n" {
		t.Errorf("the saved help is %q", help)
	}
	check(t, os.WriteFile(binary, []byte("#!/bin/sh\necho no such controller; exit 2\n"), 0o700))
	_, err = Prepare(t.Context(), cache, binary, Settings{})
	if refusal, isInput := errors.AsType[*input.Error](err); !isInput || refusal.Message != "no such controller" {
		t.Errorf("the error is %v", err)
	}
}

func TestSettingsAreFoundThroughLinks(t *testing.T) {
	binary := fakeBinary(t, "echo")
	assets, err := Prepare(t.Context(), t.TempDir(), binary, Settings{Kubernetes: "v1.35.0"})
	check(t, err)
	dir := t.TempDir()
	check(t, os.Symlink(assets.path("kube-apiserver"), filepath.Join(dir, "absolute")))
	check(t, os.Symlink("absolute", filepath.Join(dir, "relative")))
	check(t, os.Symlink(binary, filepath.Join(dir, "direct")))
	t.Setenv("PATH", dir)
	for program, want := range map[string]string{filepath.Join(dir, "absolute"): "v1.35.0", "relative": "v1.35.0", "direct": ""} {
		if got, err := SettingsOf(program); err != nil || got.Kubernetes != want {
			t.Errorf("%s finds %q (%v), want %q", program, got.Kubernetes, err, want)
		}
	}
}
