// Package filelock locks files and folders with flock(2). The kernel drops a lock when the last
// process that has the file open exits, so a lock also tells what is in use from what a killed
// process left behind.
//
// A lock is the open file: close it to unlock, or pass it to a child process to share it.
package filelock

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"
)

const retryInterval = 10 * time.Millisecond

// ErrHeld means that another process has the lock.
var ErrHeld = errors.New("another process holds it")

// Opener opens the file or folder to lock. It may be called more than once, and may create a
// new file each time.
type Opener func() (*os.File, error)

// Existing opens a file or folder, and fails if it does not exist.
func Existing(path string) Opener {
	return func() (*os.File, error) {
		// NFS locks only files that are open for writing.
		if file, err := os.OpenFile(path, os.O_RDWR, 0); err == nil {
			return file, nil
		}
		return os.Open(path)
	}
}

// File opens a file, and creates it if it does not exist.
func File(path string) Opener {
	return func() (*os.File, error) { return os.OpenFile(path, os.O_CREATE|os.O_RDWR, 0o600) }
}

// Try takes an exclusive lock, or returns ErrHeld. The holder of a lock may remove its file.
func Try(open Opener) (*os.File, error) { return try(open, syscall.LOCK_EX) }

// Await takes an exclusive lock, and waits for it until ctx ends.
func Await(ctx context.Context, open Opener) (*os.File, error) {
	return await(ctx, open, syscall.LOCK_EX)
}

// AwaitShared takes a shared lock, and waits for it until ctx ends.
func AwaitShared(ctx context.Context, open Opener) (*os.File, error) {
	return await(ctx, open, syscall.LOCK_SH)
}

// AwaitAlone turns a shared lock into an exclusive one, and waits for that until ctx ends. The file may have been removed.
func AwaitAlone(ctx context.Context, file *os.File) error {
	for {
		if err := flock(file, syscall.LOCK_EX|syscall.LOCK_NB); !errors.Is(err, ErrHeld) {
			return err
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(retryInterval):
		}
	}
}

// Share takes a shared lock. If no other process has one, it first calls alone under an exclusive lock.
func Share(open Opener, alone func()) (*os.File, error) {
	file, err := Try(open)
	if errors.Is(err, ErrHeld) {
		return AwaitShared(context.Background(), open)
	}
	if err != nil {
		return nil, err
	}
	alone()
	if err := flock(file, syscall.LOCK_SH); err != nil {
		_ = file.Close()
		return nil, err
	}
	return file, nil
}

// Holds reports whether a lock still protects its path: nobody has removed or replaced the file.
func Holds(file *os.File) bool {
	locked, err := file.Stat()
	if err != nil {
		return false
	}
	current, err := os.Stat(file.Name())
	return err == nil && os.SameFile(locked, current)
}

// Sweep calls remove for each unlocked entry of dir whose name has the prefix, and holds the entry's lock meanwhile.
func Sweep(dir, prefix string, remove func(path string) error) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), prefix) {
			continue
		}
		file, err := Try(Existing(filepath.Join(dir, entry.Name())))
		if err != nil {
			continue
		}
		_ = remove(file.Name()) // The next sweep tries again.
		_ = file.Close()
	}
}

func await(ctx context.Context, open Opener, mode int) (*os.File, error) {
	for {
		file, err := try(open, mode)
		if !errors.Is(err, ErrHeld) {
			return file, err
		}
		select {
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		case <-time.After(retryInterval):
		}
	}
}

func try(open Opener, mode int) (*os.File, error) {
	for {
		file, err := open()
		if err != nil {
			return nil, err
		}
		if err := flock(file, mode|syscall.LOCK_NB); err != nil {
			_ = file.Close()
			return nil, err
		}
		if Holds(file) {
			return file, nil
		}
		// The previous holder removed the file after we had opened it.
		_ = file.Close()
	}
}

func flock(file *os.File, how int) error {
	err := syscall.Flock(int(file.Fd()), how)
	if errors.Is(err, syscall.EWOULDBLOCK) {
		return ErrHeld
	}
	if err != nil {
		return &fs.PathError{Op: "lock", Path: file.Name(), Err: err}
	}
	return nil
}
