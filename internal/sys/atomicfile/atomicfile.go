// Package atomicfile writes small files so that nobody finds them half written, and explains a full disk.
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

// Replace writes a file that only the user may read, so that readers see either the old or the
// new content. If the file has that content already, it succeeds even on a full disk.
func Replace(path string, data []byte) error {
	if current, err := os.ReadFile(path); err == nil && bytes.Equal(current, data) {
		return nil
	}
	return ExplainFullDisk(replace(path, data), path)
}

func replace(path string, data []byte) error {
	// The lock keeps RemoveAbandoned away until the file has its final name.
	partial, err := filelock.Await(context.Background(), func() (*os.File, error) {
		return os.CreateTemp(filepath.Dir(path), partialPrefix)
	})
	if err != nil {
		return err
	}
	if err := writeAndRename(partial, data, path); err != nil {
		_ = os.Remove(partial.Name())
		_ = partial.Close()
		return err
	}
	return partial.Close()
}

func writeAndRename(file *os.File, data []byte, path string) error {
	if _, err := file.Write(data); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}

// Publish writes a file that the user asked for, such as a report. It writes in place, since
// the path may be a link or a device. If the disk is full, it removes the incomplete file.
func Publish(path string, data []byte) error {
	err := os.WriteFile(path, data, 0o666)
	if IsFullDisk(err) {
		if info, err := os.Lstat(path); err == nil && info.Mode().IsRegular() {
			_ = os.Remove(path)
		}
	}
	return ExplainFullDisk(err, path)
}

// RemoveAbandoned removes the temporary files that killed processes left in dir during Replace.
func RemoveAbandoned(dir string) { filelock.Sweep(dir, partialPrefix, os.Remove) }

var fullDisk = []error{syscall.ENOSPC, syscall.EDQUOT}

// IsFullDisk reports whether err means that a disk is full or a quota is used up.
func IsFullDisk(err error) bool {
	return slices.ContainsFunc(fullDisk, func(full error) bool { return errors.Is(err, full) })
}

// ExplainFullDisk says what to do if err means that the disk with path is full. It returns other errors as they are.
func ExplainFullDisk(err error, path string) error {
	for _, full := range fullDisk {
		if errors.Is(err, full) {
			return fmt.Errorf("%w: the disk that holds %s is full; free some, and try again", full, path)
		}
	}
	return err
}
