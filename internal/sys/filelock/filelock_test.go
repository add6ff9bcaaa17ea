package filelock

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
)

func lock(t *testing.T, open Opener) *os.File {
	t.Helper()
	file, err := Try(open)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = file.Close() })
	return file
}

// cancelled makes Await and AwaitShared try only once.
func cancelled(cause error) context.Context {
	ctx, cancel := context.WithCancelCause(context.Background())
	cancel(cause)
	return ctx
}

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
					t.Error("two hold the lock")
				}
				holders.Add(-1)
				_ = os.Remove(path)
				_ = file.Close()
			}
		})
	}
	all.Wait()
}

func TestSweepSparesWhatIsLockedOrHasAnotherName(t *testing.T) {
	dir := t.TempDir()
	lock(t, File(filepath.Join(dir, "partial-held")))
	for _, name := range []string{"partial-left", "whole"} {
		_ = lock(t, File(filepath.Join(dir, name))).Close()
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
	_ = share().Close()
	_ = second.Close()
	_ = share().Close()
	if alone != 2 {
		t.Errorf("alone %d times, want the first and the last", alone)
	}
}

// Released versions of seatrial call flock(2) on the same files.
func TestLocksAndPlainFlockExcludeEachOther(t *testing.T) {
	busy := errors.New("busy")
	take := map[int]func(context.Context, Opener) (*os.File, error){syscall.LOCK_EX: Await, syscall.LOCK_SH: AwaitShared}
	for _, c := range []struct {
		name         string
		ours, theirs int
		conflict     bool
	}{
		{"both exclusive", syscall.LOCK_EX, syscall.LOCK_EX, true},
		{"ours exclusive", syscall.LOCK_EX, syscall.LOCK_SH, true},
		{"theirs exclusive", syscall.LOCK_SH, syscall.LOCK_EX, true},
		{"both shared", syscall.LOCK_SH, syscall.LOCK_SH, false},
	} {
		t.Run(c.name, func(t *testing.T) {
			open := File(filepath.Join(t.TempDir(), "lock"))
			ours, err := take[c.ours](t.Context(), open)
			if err != nil {
				t.Fatal(err)
			}
			theirs, err := os.Open(ours.Name())
			if err != nil {
				t.Fatal(err)
			}
			defer func() { _ = theirs.Close() }()
			if err := syscall.Flock(int(theirs.Fd()), c.theirs|syscall.LOCK_NB); errors.Is(err, syscall.EWOULDBLOCK) != c.conflict {
				t.Errorf("flock after our lock: %v", err)
			}
			_ = ours.Close()
			if err := syscall.Flock(int(theirs.Fd()), c.theirs|syscall.LOCK_NB); err != nil {
				t.Fatal(err)
			}
			ours, err = take[c.ours](cancelled(busy), open)
			if errors.Is(err, busy) != c.conflict {
				t.Errorf("our lock after flock: %v", err)
			}
			_ = ours.Close()
		})
	}
}

func TestAwaitGetsTheLockOnceItIsFree(t *testing.T) {
	open := File(filepath.Join(t.TempDir(), "lock"))
	first, attempts := lock(t, open), 0
	second, err := Await(t.Context(), func() (*os.File, error) {
		attempts++
		if attempts == 3 {
			_ = first.Close()
		}
		return open()
	})
	if err != nil || attempts != 3 {
		t.Errorf("got %v after %d attempts, want the lock at the third", err, attempts)
	}
	_ = second.Close()
}

func TestAChildKeepsAFoldersLockUntilItExits(t *testing.T) {
	open := Existing(t.TempDir())
	folder := lock(t, open)
	child := exec.Command("cat")
	child.ExtraFiles = []*os.File{folder}
	stdin, err := child.StdinPipe()
	if err != nil {
		t.Fatal(err)
	}
	if err := child.Start(); err != nil {
		t.Fatal(err)
	}
	_ = folder.Close()
	if _, err := Try(open); !errors.Is(err, ErrHeld) {
		t.Errorf("while the child runs: %v", err)
	}
	_ = stdin.Close()
	if err := child.Wait(); err != nil {
		t.Fatal(err)
	}
	lock(t, open)
}

func TestARemovedOrReplacedFileIsNotHeld(t *testing.T) {
	path := filepath.Join(t.TempDir(), "lock")
	first := lock(t, File(path))
	if err := os.Remove(path); err != nil {
		t.Fatal(err)
	}
	if _, err := Try(Existing(path)); !errors.Is(err, fs.ErrNotExist) || Holds(first) {
		t.Errorf("after the removal, Try gives %v and Holds %t", err, Holds(first))
	}
	if second := lock(t, File(path)); Holds(first) || !Holds(second) {
		t.Errorf("the old file is held: %t; the new one: %t", Holds(first), Holds(second))
	}
}
