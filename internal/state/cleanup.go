package state

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/seatrial/seatrial/internal/image"
	"github.com/seatrial/seatrial/internal/project/fetch"
	"github.com/seatrial/seatrial/internal/sys/atomicfile"
	"github.com/seatrial/seatrial/internal/sys/filelock"
	"github.com/seatrial/seatrial/internal/sys/host"
)

// Abandoned is an environment whose owner was killed.
type Abandoned struct {
	Dir string
	// Incomplete says that it never had a cluster, or that its removal was cut short after the cluster had gone.
	Incomplete bool
}

// ForEachAbandoned calls remove for each abandoned environment, while no other command can use it.
func (h Home) ForEachAbandoned(ctx context.Context, remove func(Abandoned)) {
	throwaways, _ := os.ReadDir(h.throwawayDir())
	for _, entry := range throwaways {
		dir := filepath.Join(h.throwawayDir(), entry.Name())
		owner, err := h.lockThrowaway(ctx, filelock.Existing(filepath.Join(dir, ownerLock)))
		switch {
		case err == nil:
			remove(Abandoned{Dir: dir})
			_ = owner.Close()
		case errors.Is(err, fs.ErrNotExist):
			remove(Abandoned{Dir: dir, Incomplete: true})
		}
	}
	entries, _ := os.ReadDir(h.environmentsDir())
	for _, entry := range entries {
		if dir, isLock := strings.CutSuffix(filepath.Join(h.environmentsDir(), entry.Name()), lockSuffix); isLock {
			removeIfAbandoned(dir, remove)
		}
	}
}

// removeIfAbandoned looks at a project's environment. It also removes a lock's file that has lost its folder.
func removeIfAbandoned(dir string, remove func(Abandoned)) {
	if Exists(dir) && !HasOwner(dir) {
		return
	}
	file, err := filelock.Try(filelock.Existing(dir + lockSuffix))
	if err != nil {
		return
	}
	defer (&Lock{dir: dir, file: file}).Unlock()
	owner, err := filelock.Try(filelock.Existing(filepath.Join(dir, ownerLock)))
	if err != nil {
		return
	}
	remove(Abandoned{Dir: dir})
	_ = owner.Close()
}

// CleanCache removes what interrupted downloads, builds and nodes left in the cache.
func (h Home) CleanCache() {
	atomicfile.RemoveAbandoned(fetch.Dir(h.Cache))
	image.OpenStore(h.Cache).RemoveAbandoned(host.RemoveAll)
}

// PruneCache removes the images that no running environment uses, and all downloads.
func (h Home) PruneCache(ctx context.Context) (image.PruneResult, error) {
	pruned, err := image.OpenStore(h.Cache).Prune(ctx, host.RemoveAll)
	return pruned, errors.Join(err, os.RemoveAll(fetch.Dir(h.Cache)))
}
