// Package filelock ties files and folders to the lives of processes, so that what a
// killed one left can be told from what is in use. A claim is a lock, which the
// kernel drops once the last process that has the file open is gone.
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

const retryEvery = 10 * time.Millisecond

// ErrHeld means that another process has the claim.
var ErrHeld = errors.New("another process holds it")

// Try claims what open returns, until that is closed. A holder may remove its
// path: Try then opens again, so open may also make something new each time.
func Try(open func() (*os.File, error)) (*os.File, error) {
	for {
		file, err := open()
		if err != nil {
			return nil, err
		}
		err = syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
		if err == nil && Holds(file) {
			return file, nil
		}
		_ = file.Close()
		if errors.Is(err, syscall.EWOULDBLOCK) {
			return nil, ErrHeld
		} else if err != nil {
			return nil, &fs.PathError{Op: "lock", Path: file.Name(), Err: err}
		}
	}
}

// Holds reports whether a claim still counts: no one has removed or replaced its file.
func Holds(file *os.File) bool {
	held, heldErr := file.Stat()
	named, namedErr := os.Stat(file.Name())
	return heldErr == nil && namedErr == nil && os.SameFile(held, named)
}

// Await is Try, again and again while the claim is held.
func Await(ctx context.Context, open func() (*os.File, error)) (*os.File, error) {
	for {
		if file, err := Try(open); !errors.Is(err, ErrHeld) {
			return file, err
		}
		select {
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		case <-time.After(retryEvery):
		}
	}
}

// Existing opens a file or folder that is there.
func Existing(path string) func() (*os.File, error) {
	return func() (*os.File, error) {
		// NFS locks only files that are open for writing.
		if file, err := os.OpenFile(path, os.O_RDWR, 0); err == nil {
			return file, nil
		}
		return os.Open(path)
	}
}

// File opens a file, and makes it if need be.
func File(path string) func() (*os.File, error) {
	return func() (*os.File, error) { return os.OpenFile(path, os.O_CREATE|os.O_RDWR, 0o600) }
}

// Sweep calls remove for each unclaimed entry of dir whose name has the prefix.
func Sweep(dir, prefix string, remove func(path string) error) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), prefix) {
			continue
		}
		if file, err := Try(Existing(filepath.Join(dir, entry.Name()))); err == nil {
			_ = remove(file.Name()) // The next sweep tries again.
			_ = file.Close()
		}
	}
}

// Share claims what open returns together with other processes. If there are
// none, it first calls alone.
func Share(open func() (*os.File, error), alone func()) (*os.File, error) {
	file, err := Try(open)
	if err == nil {
		alone()
	} else if errors.Is(err, ErrHeld) {
		file, err = open()
	}
	if err != nil {
		return nil, err
	}
	return file, syscall.Flock(int(file.Fd()), syscall.LOCK_SH)
}
