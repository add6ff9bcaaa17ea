//go:build !linux

package host

import (
	"errors"
	"os"
)

// Abilities is empty where there is no embedded cluster.
func Abilities() []Ability { return nil }

// RemoveAll removes folders.
func RemoveAll(paths []string) (err error) {
	for _, path := range paths {
		err = errors.Join(err, os.RemoveAll(path))
	}
	return err
}
