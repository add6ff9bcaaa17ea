package state

import (
	"context"
	"crypto/rand"
	"os"
	"path/filepath"

	"github.com/seatrial/seatrial/internal/sys/atomicfile"
	"github.com/seatrial/seatrial/internal/sys/filelock"
)

// MachineID returns the ID that tells this home from all others on a shared cluster, and makes it on first use.
// It is random, since containers and cloned machines share their host names and /etc/machine-id.
// With an error, it returns an ID that has not been saved.
func (h Home) MachineID() (string, error) {
	fresh := rand.Text()
	lock, err := filelock.Await(context.Background(), filelock.Existing(h.State))
	if err != nil {
		return ID(fresh), err
	}
	defer func() { _ = lock.Close() }()
	path := filepath.Join(h.State, "machine-id")
	if saved, err := os.ReadFile(path); err == nil {
		return ID(string(saved)), nil
	}
	return ID(fresh), atomicfile.Replace(path, []byte(fresh))
}

// HasThrowaway reports whether the throwaway environment with this name for its folder is still there.
func (h Home) HasThrowaway(name string) bool { return Exists(filepath.Join(h.throwawayDir(), name)) }
