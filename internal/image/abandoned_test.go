package image

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/seatrial/seatrial/internal/sys/filelock"
)

func TestRemoveAbandonedSparesWhatIsBeingWritten(t *testing.T) {
	store := OpenStore(filepath.Join(t.TempDir(), "[cache]"))
	unpacked := filepath.Join(UnpackedDir(store.cache), "0-0", "name")
	partial := []string{
		store.dir + "/blobs/sha256/partial-1", store.dir + "/names/partial-2", store.dir + "/partial-3",
		store.dir + "/go-work/go-build4", unpacked + ".partial",
	}
	complete := []string{store.dir + "/blobs/sha256/abc", unpacked}
	for _, path := range append(complete, partial...) {
		if err := os.MkdirAll(path, 0o700); err != nil {
			t.Fatal(err)
		}
	}
	remaining := func(paths []string) (count int) {
		store.RemoveAbandoned(func(paths []string) error { return os.RemoveAll(paths[0]) })
		for _, path := range paths {
			if _, err := os.Stat(path); err == nil {
				count++
			}
		}
		return count
	}
	unlock, addErr := store.lock(t.Context(), storeLock, shared)
	unpacking, unpackErr := filelock.Try(filelock.File(unpacked + ".lock"))
	if err := errors.Join(addErr, unpackErr); err != nil {
		t.Fatal(err)
	}
	if count := remaining(partial); count != len(partial) {
		t.Errorf("only %d of those in the making remain", count)
	}
	unlock()
	_ = unpacking.Close()
	if abandoned, whole := remaining(partial), remaining(complete); abandoned != 0 || whole != len(complete) {
		t.Errorf("%d abandoned and %d whole ones remain", abandoned, whole)
	}
}
