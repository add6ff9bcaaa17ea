//go:build !linux

package host

import (
	"errors"
	"fmt"
	"os"
)

// CheckSystem has little to check where there is no embedded cluster.
func CheckSystem() []CheckResult { return []CheckResult{openFiles()} }

// ExplainWatchLimit adds the remedy to an error from watching files, which takes a descriptor for each.
func ExplainWatchLimit(err error) error { return fmt.Errorf("%w; %s", err, openFilesRemedy) }

// RemoveAll removes folders.
func RemoveAll(paths []string) (err error) {
	for _, path := range paths {
		err = errors.Join(err, os.RemoveAll(path))
	}
	return err
}
