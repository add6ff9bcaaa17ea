package host

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"golang.org/x/sys/unix"
)

func wantNoErrors(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func wantRemoved(t *testing.T, path string) {
	t.Helper()
	wantNoErrors(t, RemoveTree(path))
	if _, err := os.Lstat(path); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("%s is left: %v", path, err)
	}
}

func TestRemoveTreeIgnoresModesAndFollowsNoLink(t *testing.T) {
	tree, outside := filepath.Join(t.TempDir(), "tree"), t.TempDir()
	wantNoErrors(t,
		os.MkdirAll(tree+"/closed/read-only", 0o700), os.WriteFile(tree+"/closed/read-only/file", nil, 0),
		os.WriteFile(outside+"/kept", nil, 0o600), os.Symlink(outside, tree+"/closed/link"), unix.Mkfifo(tree+"/pipe", 0),
		os.Chmod(tree+"/closed/read-only", 0o500), os.Chmod(tree+"/closed", 0))
	wantRemoved(t, tree)
	wantRemoved(t, tree)
	wantRemoved(t, outside+"/kept")
}

func TestRemoveTreeGoesDeeperThanItMayOpen(t *testing.T) {
	const openFiles = 4 * maxDepth
	tree := t.TempDir()
	// The names that deep folders are moved to may be taken.
	wantNoErrors(t, os.WriteFile(tree+"/deep-1", nil, 0o600), os.MkdirAll(tree+"/deep-2/full", 0o700))
	folder, err := os.OpenRoot(tree)
	wantNoErrors(t, err)
	for range 4 * openFiles {
		wantNoErrors(t, folder.Mkdir("nested", 0o700))
		inner, err := folder.OpenRoot("nested")
		wantNoErrors(t, err, folder.Close())
		folder = inner
	}
	var limit unix.Rlimit
	wantNoErrors(t, folder.Close(), unix.Getrlimit(unix.RLIMIT_NOFILE, &limit))
	wantNoErrors(t, unix.Setrlimit(unix.RLIMIT_NOFILE, &unix.Rlimit{Cur: openFiles, Max: limit.Max}))
	defer func() { wantNoErrors(t, unix.Setrlimit(unix.RLIMIT_NOFILE, &limit)) }()
	wantRemoved(t, tree)
}
