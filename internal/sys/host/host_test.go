package host

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
)

// wantResult compares the whole detail, or only its start if want ends in "...".
func wantResult(t *testing.T, got CheckResult, isAvailable bool, want string) {
	t.Helper()
	matches := got.Detail == want
	if start, isStart := strings.CutSuffix(want, "..."); isStart {
		matches = strings.HasPrefix(got.Detail, start)
	}
	if got.Available != isAvailable || !matches {
		t.Errorf("%s:\ngot  %t, %s\nwant %t, %s", got.Name, got.Available, got.Detail, isAvailable, want)
	}
}

func TestCheckFolder(t *testing.T) {
	dir := t.TempDir()
	absent := filepath.Join(dir, "100%", "state")
	wantResult(t, CheckFolder("state", absent), true, absent)
	if left, _ := os.ReadDir(dir); len(left) > 0 {
		t.Errorf("the check left %v", left)
	}
	file := filepath.Join(dir, "file")
	if err := os.WriteFile(file, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	wantResult(t, CheckFolder("state", file+"/state"), false, "cannot write to "+file+"/state: not a directory; set SEATRIAL_HOME...")
}

func TestCheckDisk(t *testing.T) {
	wantResult(t, diskResult("/cache", 2e9), true, "2.0 GB free for /cache")
	wantResult(t, diskResult("/cache", 999e6), false, "999 MB free for /cache, and images may need 2.0 GB; run `seatrial cache prune`...")
	absent := filepath.Join(t.TempDir(), "absent")
	if got := CheckDisk(absent); !strings.Contains(got.Detail, "B free for "+absent) {
		t.Errorf("a folder that is yet to be made: %+v", got)
	}
}

func TestOpenFilesResult(t *testing.T) {
	wantResult(t, openFilesResult(unix.RLIM_INFINITY), true, "no limit")
	wantResult(t, openFilesResult(4096), true, "up to 4096")
	wantResult(t, openFilesResult(1024), false, "up to 1024, and a busy cluster needs 4096; raise the limit on open files: `ulimit...")
}

// fakeTools makes shell scripts the only programs on the PATH, so that no real engine is asked.
func fakeTools(t *testing.T, scripts map[string]string) string {
	dir := t.TempDir()
	t.Setenv("PATH", dir)
	t.Setenv("DOCKER_HOST", "unix://"+filepath.Join(dir, "absent.sock"))
	for name, script := range scripts {
		if err := os.WriteFile(filepath.Join(dir, name), []byte("#!/bin/sh\n"+script), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func TestCheckGo(t *testing.T) {
	fakeTools(t, nil)
	wantResult(t, CheckGo(t.Context()), false, `images from "go" cannot be built; install Go from...`)
	dir := fakeTools(t, map[string]string{"go": `echo "$GOTOOLCHAIN $*"`})
	wantResult(t, CheckGo(t.Context()), true, dir+"/go, local env GOVERSION")
	dir = fakeTools(t, map[string]string{"go": `printf 'no GOROOT\nmore\n' >&2; exit 2`})
	wantResult(t, CheckGo(t.Context()), false, `images from "go" cannot be built, since `+dir+"/go fails: no GOROOT; install Go again...")
}
