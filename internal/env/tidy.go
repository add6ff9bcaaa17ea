package env

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/image"
	"github.com/seatrial/seatrial/internal/project/config"
	"github.com/seatrial/seatrial/internal/project/fetch"
	"github.com/seatrial/seatrial/internal/sys/atomicfile"
	"github.com/seatrial/seatrial/internal/sys/filelock"
	"github.com/seatrial/seatrial/internal/sys/host"
)

// tidy removes what commands left that were killed outright.
func (r Runner) tidy(ctx context.Context) {
	r.tidyThrowaways(ctx)
	entries, _ := os.ReadDir(r.Home.environmentsDir())
	for _, entry := range entries {
		path := filepath.Join(r.Home.environmentsDir(), entry.Name())
		dir, isLock := strings.CutSuffix(path, lockSuffix)
		if !isLock || exists(dir) && !exists(filepath.Join(dir, ownerLock)) {
			continue
		}
		if lock, err := filelock.Try(filelock.Existing(path)); err == nil {
			if owner, err := filelock.Try(filelock.Existing(filepath.Join(dir, ownerLock))); err == nil {
				r.removeAbandoned(ctx, dir, owner)
			}
			unlockEnvironment(dir, lock)
		}
	}
	r.Home.tidyCache()
}

func (h Home) tidyCache() {
	atomicfile.RemoveAbandoned(fetch.Dir(h.Cache))
	image.OpenStore(h.Cache).RemoveAbandoned(host.RemoveAll)
}

func (r Runner) tidyThrowaways(ctx context.Context) {
	entries, _ := os.ReadDir(r.Home.throwawayDir())
	for _, entry := range entries {
		dir := filepath.Join(r.Home.throwawayDir(), entry.Name())
		owner, err := r.Home.claimThrowaway(ctx, filelock.Existing(filepath.Join(dir, ownerLock)))
		if err == nil || errors.Is(err, fs.ErrNotExist) {
			r.removeAbandoned(ctx, dir, owner)
		}
	}
}

// removeAbandoned deletes an environment whose owner is gone. Unlike an embedded
// cluster, kind's or a cloud's does not end with its command.
func (r Runner) removeAbandoned(ctx context.Context, dir string, owner *os.File) {
	e, err := r.saved(dir)
	switch provider := e.state.Cluster.Provider; {
	case errors.Is(err, errNewer):
	case owner == nil:
		// It never had a cluster, or has been half removed since.
		r.environmentIn(dir, State{}).discard(ctx)
	case provider == config.Kind || provider == config.Commands:
		r.Emit(event.Note{Text: "an earlier run in " + e.state.Project + " left the cluster " + e.clusterName()})
		fallthrough
	default:
		e.discard(ctx)
	}
	_ = owner.Close()
}
