//go:build !linux

package host

import (
	"errors"
	"fmt"
	"os"
)

// CheckSystem checks only the limit on open files, since the embedded cluster needs Linux.
func CheckSystem() []CheckResult { return []CheckResult{checkOpenFiles()} }

// ExplainWatchLimit adds the remedy to an error from watching files, which takes a descriptor for each.
func ExplainWatchLimit(err error) error { return fmt.Errorf("%w; %s", err, openFilesRemedy) }

// RemoveAll removes folders.
func RemoveAll(paths []string) error {
	var errs []error
	for _, path := range paths {
		errs = append(errs, os.RemoveAll(path))
	}
	return errors.Join(errs...)
}

// FreeMemory is not known here.
func FreeMemory() (uint64, bool) { return 0, false }
