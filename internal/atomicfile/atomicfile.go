// Package atomicfile writes small files that other processes may be reading.
package atomicfile

import (
	"errors"
	"os"
	"path/filepath"
)

// Replace writes a private file so that readers see all of it or none.
func Replace(path string, data []byte) error {
	partial, err := os.CreateTemp(filepath.Dir(path), ".partial-")
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(partial.Name()) }()
	_, err = partial.Write(data)
	if err := errors.Join(err, partial.Close()); err != nil {
		return err
	}
	return os.Rename(partial.Name(), path)
}
