package env

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/sys/atomicfile"
	"github.com/seatrial/seatrial/internal/sys/filelock"
)

const (
	// lockSuffix makes the name of an environment's lock from that of its folder.
	lockSuffix = ".lock"
	// usersLock is shared by the commands that may have scratch folders in an environment.
	usersLock = "commands.lock"
)

// lock keeps other commands from changing a project's environment.
func (h Home) lock(ctx context.Context, project string, emit event.Sink) (unlock func(), err error) {
	dir := h.keptDir(project)
	if err := h.makeDir(filepath.Dir(dir)); err != nil {
		return nil, err
	}
	lock, err := filelock.Try(filelock.File(dir + lockSuffix))
	if errors.Is(err, filelock.ErrHeld) {
		emit(event.Note{Text: "waiting for another seatrial command on this folder's environment"})
		lock, err = filelock.Await(ctx, filelock.File(dir+lockSuffix))
	}
	if err != nil {
		return nil, atomicfile.ExplainFullDisk(err, h.State)
	}
	return func() { unlockEnvironment(dir, lock) }, nil
}

// unlockEnvironment keeps the file beside a folder, so that `down` need not write to a full disk.
func unlockEnvironment(dir string, lock *os.File) {
	if !exists(dir) {
		_ = os.Remove(lock.Name())
	}
	_ = lock.Close()
}

// exclusively runs work under the environment's lock. A command that had let go
// of that first catches up with what others have done.
func (e *environment) exclusively(ctx context.Context, work func() error) error {
	if !e.unlocked {
		return work()
	}
	unlock, err := e.Home.lock(ctx, e.state.Project, e.Emit)
	if err != nil {
		return err
	}
	defer unlock()
	now, err := e.saved(e.lastingDir)
	if err != nil {
		return err
	}
	if now.state.Kubeconfig != e.state.Kubeconfig {
		return errTakenDown
	}
	e.state = now.state
	return work()
}

// use marks the environment as in use until the file is closed. The only user
// clears away the scratch folders of those that were killed.
func (e *environment) use() (*os.File, error) {
	mark, err := filelock.Share(filelock.File(filepath.Join(e.dir, usersLock)), func() { filelock.Sweep(e.dir, "run-", os.RemoveAll) })
	return mark, atomicfile.ExplainFullDisk(err, e.Home.State)
}
