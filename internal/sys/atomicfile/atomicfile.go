// Package atomicfile writes small files that other processes may be reading.
package atomicfile

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/seatrial/seatrial/internal/sys/filelock"
)

const partialPrefix = ".partial-"

// Replace writes a private file so that readers see all of it or none. A file
// that is right already takes no room on the disk.
func Replace(path string, data []byte) (err error) {
	if current, err := os.ReadFile(path); err == nil && bytes.Equal(current, data) {
		return nil
	}
	defer func() { err = ExplainFullDisk(err, path) }()
	partial, err := filelock.Await(context.Background(), func() (*os.File, error) { return os.CreateTemp(filepath.Dir(path), partialPrefix) })
	if err != nil {
		return err
	}
	if _, err = partial.Write(data); err == nil {
		err = os.Rename(partial.Name(), path)
	}
	if err != nil {
		_ = os.Remove(partial.Name())
	}
	return errors.Join(err, partial.Close())
}

// Publish writes a file of the user's in place, and leaves no part of it on a full disk.
func Publish(path string, data []byte) error {
	err := os.WriteFile(path, data, 0o666)
	if IsFullDisk(err) {
		if info, err := os.Lstat(path); err == nil && info.Mode().IsRegular() {
			_ = os.Remove(path)
		}
	}
	return ExplainFullDisk(err, path)
}

// RemoveAbandoned removes what killed processes were writing in dir.
func RemoveAbandoned(dir string) { filelock.Sweep(dir, partialPrefix, os.Remove) }

var fullDisk = []error{syscall.ENOSPC, syscall.EDQUOT}

// IsFullDisk also counts a quota that is used up.
func IsFullDisk(err error) bool {
	return slices.ContainsFunc(fullDisk, func(full error) bool { return errors.Is(err, full) })
}

// ExplainFullDisk says what to do if err is that the disk with path is full.
func ExplainFullDisk(err error, path string) error {
	for _, full := range fullDisk {
		if errors.Is(err, full) {
			return fmt.Errorf("%w: the disk that holds %s is full; free some, and try again", full, path)
		}
	}
	return err
}
