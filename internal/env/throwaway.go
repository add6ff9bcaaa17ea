package env

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/seatrial/seatrial/internal/config"
	"github.com/seatrial/seatrial/internal/event"
)

// ownerLock is held for as long as the command that made a throwaway environment lives.
const ownerLock = "owner.lock"

// acquire returns an environment that is as the project describes.
func (r Runner) acquire(ctx context.Context, p *project) (e *environment, release func(), err error) {
	if e, err = r.update(ctx, p); e != nil || err != nil {
		return e, func() {}, err
	}
	if e, release, err = r.throwaway(ctx, p); err != nil {
		return nil, nil, err
	}
	if p.Cluster.Provider == config.Existing {
		release, err = e.borrow(ctx, p, release)
	}
	if err == nil {
		err = e.converge(ctx, p)
	}
	if err != nil {
		release()
		return nil, nil, err
	}
	return e, release, nil
}

// borrow extends release to leave an existing cluster as it was found.
func (e *environment) borrow(ctx context.Context, p *project, release func()) (func(), error) {
	if err := e.start(ctx, p); err != nil {
		return release, err
	}
	installer, err := e.installer(p.Config)
	if err != nil {
		return release, err
	}
	if installed, err := installer.Installed(ctx); installed || err != nil {
		return release, err
	}
	return func() {
		// A second interrupt ends the process, and `seatrial uninstall` can go on from there.
		if _, err := e.uninstall(context.WithoutCancel(ctx), nil); err != nil {
			e.Emit(event.Warning{Text: fmt.Sprintf("%v\n`seatrial uninstall` removes the rest", err)})
		}
		release()
	}, nil
}

// update returns nil when the project's environment is not up.
func (r Runner) update(ctx context.Context, p *project) (*environment, error) {
	if !exists(r.Home.keptDir(p.Dir)) {
		return nil, nil
	}
	unlock, err := r.Home.lock(ctx, p.Dir, r.Emit)
	if err != nil {
		return nil, err
	}
	defer unlock()
	e, err := r.running(p.Dir)
	if e == nil || err != nil {
		return nil, err
	}
	r.Emit(event.Note{Text: "using the environment that is up"})
	return e, e.converge(ctx, p)
}

// throwaway returns an environment for one command, which has not started.
func (r Runner) throwaway(ctx context.Context, p *project) (e *environment, discard func(), err error) {
	parent := filepath.Join(r.Home.State, "throwaway")
	if err := r.Home.makeDir(parent); err != nil {
		return nil, nil, err
	}
	r.removeAbandoned(ctx, parent)
	dir, err := os.MkdirTemp(parent, "")
	if err != nil {
		return nil, nil, err
	}
	owner := flock.New(filepath.Join(dir, ownerLock))
	if err := owner.Lock(); err != nil {
		return nil, nil, err
	}
	e = r.newEnvironment(dir, p)
	return e, func() {
		e.discard(ctx)
		_ = owner.Unlock()
	}, nil
}

// removeAbandoned deletes the environments of commands that were killed outright.
// Unlike an embedded cluster, kind's or a cloud's does not end with its command.
func (r Runner) removeAbandoned(ctx context.Context, parent string) {
	// A younger folder with no state may be about to be locked.
	const unclaimedAfter = time.Minute
	entries, _ := os.ReadDir(parent)
	for _, entry := range entries {
		e, _ := r.saved(filepath.Join(parent, entry.Name()))
		if info, err := entry.Info(); err != nil || e.state.Project == "" && time.Since(info.ModTime()) < unclaimedAfter {
			continue
		}
		owner := flock.New(filepath.Join(e.dir, ownerLock))
		if free, _ := owner.TryLock(); free && (e.embedded == nil || !e.embedded.Running()) {
			if provider := e.state.Cluster.Provider; provider == config.Kind || provider == config.Commands {
				r.Emit(event.Note{Text: "an earlier run in " + e.state.Project + " left the cluster " + e.clusterName()})
			}
			e.discard(ctx)
		}
		_ = owner.Unlock()
	}
}
