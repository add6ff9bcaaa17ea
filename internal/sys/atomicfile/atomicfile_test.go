package atomicfile

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func stat(t *testing.T, path string) fs.FileInfo {
	t.Helper()
	info, err := os.Lstat(path)
	check(t, err)
	return info
}

func wantNames(t *testing.T, dir string, want ...string) {
	t.Helper()
	got, err := fs.Glob(os.DirFS(dir), "*")
	if err != nil || !slices.Equal(got, want) {
		t.Errorf("the folder has %q, %v; want %q", got, err, want)
	}
}

func TestReplaceWritesAPrivateFileOnlyIfItChanges(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "state")
	check(t, os.WriteFile(path, []byte("old"), 0o644))
	check(t, Replace(path, []byte("new")))
	first := stat(t, path)
	if data, _ := os.ReadFile(path); string(data) != "new" || first.Mode() != 0o600 {
		t.Errorf("got %q with mode %v", data, first.Mode())
	}
	check(t, Replace(path, []byte("new")))
	if !os.SameFile(first, stat(t, path)) {
		t.Error("the same content was written again")
	}
	wantNames(t, dir, "state")
}

func TestAFailedReplaceLeavesNothing(t *testing.T) {
	dir := t.TempDir()
	check(t, os.Mkdir(filepath.Join(dir, "folder"), 0o700))
	if err := Replace(filepath.Join(dir, "folder"), []byte("data")); err == nil {
		t.Error("a folder was replaced")
	}
	wantNames(t, dir, "folder")
}

func TestReadersAndCleanersDoNotDisturbWriters(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "state")
	versions := []string{strings.Repeat("a", 64<<10), strings.Repeat("b", 32<<10)}
	check(t, Replace(path, []byte(versions[0])))
	var all sync.WaitGroup
	for first := range 4 {
		all.Go(func() {
			for i := range 25 {
				if err := Replace(path, []byte(versions[(first+i)%2])); err != nil {
					t.Error(err)
				}
				RemoveAbandoned(dir)
				if data, err := os.ReadFile(path); err != nil || !slices.Contains(versions, string(data)) {
					t.Errorf("read %d bytes, %v", len(data), err)
				}
			}
		})
	}
	all.Wait()
}

func TestRemoveAbandonedRemovesOnlyTemporaryFiles(t *testing.T) {
	dir := t.TempDir()
	for _, name := range []string{".partial-123", "state"} {
		check(t, os.WriteFile(filepath.Join(dir, name), nil, 0o600))
	}
	RemoveAbandoned(dir)
	wantNames(t, dir, "state")
}

func TestPublishWritesThroughALink(t *testing.T) {
	dir := t.TempDir()
	link, target := filepath.Join(dir, "link"), filepath.Join(dir, "target")
	check(t, os.Symlink(target, link))
	check(t, Publish(link, []byte("report")))
	if data, _ := os.ReadFile(target); string(data) != "report" || stat(t, link).Mode().Type() != fs.ModeSymlink {
		t.Errorf("the target has %q, and the link's mode is %v", data, stat(t, link).Mode())
	}
}

func TestExplainFullDisk(t *testing.T) {
	const advice = ": the disk that holds /state is full; free some, and try again"
	for _, c := range []struct {
		cause syscall.Errno
		full  bool
		want  string
	}{
		{syscall.ENOSPC, true, syscall.ENOSPC.Error() + advice},
		{syscall.EDQUOT, true, syscall.EDQUOT.Error() + advice},
		{syscall.EACCES, false, "write /.partial-1: permission denied"},
	} {
		got := ExplainFullDisk(&fs.PathError{Op: "write", Path: "/.partial-1", Err: c.cause}, "/state")
		if got.Error() != c.want || !errors.Is(got, c.cause) || IsFullDisk(got) != c.full {
			t.Errorf("%v: got %q, full: %t", c.cause, got, IsFullDisk(got))
		}
	}
	if err := ExplainFullDisk(nil, "/state"); err != nil {
		t.Errorf("no error became %v", err)
	}
}
