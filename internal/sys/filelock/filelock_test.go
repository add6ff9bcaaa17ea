package filelock

import (
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
)

func TestAFileThatItsHoldersRemoveHasOneHolderAtATime(t *testing.T) {
	path := filepath.Join(t.TempDir(), "lock")
	var holders atomic.Int32
	var all sync.WaitGroup
	for range 8 {
		all.Go(func() {
			for range 2000 {
				file, err := Try(File(path))
				if err != nil {
					continue
				}
				if holders.Add(1) != 1 || !Holds(file) {
					t.Error("two hold the claim")
				}
				holders.Add(-1)
				_, _ = os.Remove(path), file.Close()
			}
		})
	}
	all.Wait()
}

func TestSweepSparesWhatIsClaimedOrHasAnotherName(t *testing.T) {
	dir := t.TempDir()
	for _, name := range []string{"partial-held", "partial-left", "whole"} {
		file, err := Try(File(filepath.Join(dir, name)))
		if err != nil {
			t.Fatal(err)
		}
		if t.Cleanup(func() { _ = file.Close() }); name != "partial-held" {
			_ = file.Close()
		}
	}
	Sweep(dir, "partial-", os.Remove)
	if left, _ := os.ReadDir(dir); len(left) != 2 || left[0].Name() != "partial-held" || left[1].Name() != "whole" {
		t.Errorf("%v is left", left)
	}
}

func TestOnlyTheFirstSharerIsAlone(t *testing.T) {
	open, alone := File(filepath.Join(t.TempDir(), "lock")), 0
	share := func() *os.File {
		file, err := Share(open, func() { alone++ })
		if err != nil {
			t.Fatal(err)
		}
		return file
	}
	first, second := share(), share()
	_ = first.Close()
	_, _ = share().Close(), second.Close()
	if _ = share().Close(); alone != 2 {
		t.Errorf("alone %d times, want the first and the last", alone)
	}
}
