package state

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"github.com/seatrial/seatrial/internal/sys/atomicfile"
	"github.com/seatrial/seatrial/internal/sys/filelock"
)

// The files that are locked. Commands of different releases share them, so their names stay.
const (
	// lockSuffix makes the name of an environment's lock from that of its folder.
	lockSuffix = ".lock"
	// ownerLock is held by the command with which an environment is to end.
	ownerLock = "owner.lock"
	// inUseLock is shared by the commands that may have scratch folders in an environment.
	inUseLock = "commands.lock"
)

const scratchPrefix = "run-"

// Lock keeps other commands from changing a project's environment.
type Lock struct {
	dir  string
	file *os.File
}

// Lock takes the lock of a project's environment. If another command has it, Lock first calls waiting.
func (h Home) Lock(ctx context.Context, project string, waiting func()) (*Lock, error) {
	dir := h.EnvironmentDir(project)
	if err := MakeDir(filepath.Dir(dir)); err != nil {
		return nil, err
	}
	file, err := filelock.Try(filelock.File(dir + lockSuffix))
	if errors.Is(err, filelock.ErrHeld) {
		waiting()
		file, err = filelock.Await(ctx, filelock.File(dir+lockSuffix))
	}
	if err != nil {
		return nil, atomicfile.ExplainFullDisk(err, h.State)
	}
	return &Lock{dir: dir, file: file}, nil
}

// Unlock leaves the lock's file for as long as the environment's folder is
// there, so that `down` need not write to a full disk.
func (l *Lock) Unlock() {
	if !Exists(l.dir) {
		_ = os.Remove(l.file.Name())
	}
	_ = l.file.Close()
}

// HasEnvironment reports whether a project's environment has a folder, or a command is about to make it.
func (h Home) HasEnvironment(project string) bool {
	dir := h.EnvironmentDir(project)
	return Exists(dir) || Exists(dir+lockSuffix)
}

// Owner marks an environment as one that is to end with this process. If the
// process is killed, a later command finds the environment abandoned and removes it.
type Owner struct{ file *os.File }

// Own makes this process the owner of the environment in dir.
func (h Home) Own(dir string) (*Owner, error) {
	file, err := filelock.Try(filelock.File(filepath.Join(dir, ownerLock)))
	if err != nil {
		return nil, atomicfile.ExplainFullDisk(err, h.State)
	}
	return &Owner{file: file}, nil
}

// NewThrowaway makes a folder for an environment that no other command uses.
func (h Home) NewThrowaway(ctx context.Context) (*Owner, error) {
	if err := MakeDir(h.throwawayDir()); err != nil {
		return nil, err
	}
	file, err := h.lockThrowaway(ctx, func() (*os.File, error) {
		dir, err := os.MkdirTemp(h.throwawayDir(), "")
		if err != nil {
			return nil, err
		}
		return filelock.File(filepath.Join(dir, ownerLock))()
	})
	if err != nil {
		return nil, atomicfile.ExplainFullDisk(err, h.State)
	}
	return &Owner{file: file}, nil
}

// lockThrowaway serves one command at a time, so that none sees a folder that
// another has made and not yet locked.
func (h Home) lockThrowaway(ctx context.Context, open func() (*os.File, error)) (*os.File, error) {
	parent, err := filelock.Await(ctx, filelock.Existing(h.throwawayDir()))
	if err != nil {
		return nil, err
	}
	defer func() { _ = parent.Close() }()
	return filelock.Try(open)
}

// Dir returns the environment's folder.
func (o *Owner) Dir() string { return filepath.Dir(o.file.Name()) }

// StillOwns is false once another command has taken the environment down, or has called Disown.
func (o *Owner) StillOwns() bool { return filelock.Holds(o.file) }

// Release gives up the ownership.
func (o *Owner) Release() { _ = o.file.Close() }

// HasOwner reports whether the environment in dir is to end with some command.
func HasOwner(dir string) bool { return Exists(filepath.Join(dir, ownerLock)) }

// Disown makes the environment in dir outlast its owner, and reports whether it had one.
func Disown(dir string) bool { return os.Remove(filepath.Join(dir, ownerLock)) == nil }

// MarkInUse protects this command's scratch folders in an environment until release is called.
// If no other command is using the environment, it removes those that killed commands left.
func (h Home) MarkInUse(dir string) (release func(), err error) {
	file, err := filelock.Share(filelock.File(filepath.Join(dir, inUseLock)), func() {
		filelock.Sweep(dir, scratchPrefix, os.RemoveAll)
	})
	if err != nil {
		return nil, atomicfile.ExplainFullDisk(err, h.State)
	}
	return func() { _ = file.Close() }, nil
}

// MakeScratch makes a folder in an environment's, which the caller removes.
func MakeScratch(dir string) (string, error) { return os.MkdirTemp(dir, scratchPrefix) }
