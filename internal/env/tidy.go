package env

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/seatrial/seatrial/internal/atomicfile"
	"github.com/seatrial/seatrial/internal/claim"
	"github.com/seatrial/seatrial/internal/config"
	"github.com/seatrial/seatrial/internal/event"
	"github.com/seatrial/seatrial/internal/fetch"
	"github.com/seatrial/seatrial/internal/host"
	"github.com/seatrial/seatrial/internal/image"
)

// tidy removes what commands left that were killed outright.
func (r Runner) tidy(ctx context.Context) {
	r.removeAbandoned(ctx)
	entries, _ := os.ReadDir(r.Home.environmentsDir())
	for _, entry := range entries {
		path := filepath.Join(r.Home.environmentsDir(), entry.Name())
		if dir, isLock := strings.CutSuffix(path, lockSuffix); isLock && !exists(dir) {
			if lock, err := claim.Try(claim.Existing(path)); err == nil {
				unlockEnvironment(dir, lock)
			}
		}
	}
	r.Home.tidyCache()
}

func (h Home) tidyCache() {
	atomicfile.Tidy(fetch.Dir(h.Cache))
	image.OpenStore(h.Cache).Tidy(host.RemoveAll)
}

// removeAbandoned deletes throwaway environments. Unlike an embedded cluster,
// kind's or a cloud's does not end with its command.
func (r Runner) removeAbandoned(ctx context.Context) {
	entries, _ := os.ReadDir(r.Home.throwawayDir())
	for _, entry := range entries {
		dir := filepath.Join(r.Home.throwawayDir(), entry.Name())
		owner, err := r.Home.claimThrowaway(ctx, claim.Existing(filepath.Join(dir, ownerLock)))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			continue
		}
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
}
