package env

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/project/config"
	"github.com/seatrial/seatrial/internal/sys/atomicfile"
	"github.com/seatrial/seatrial/internal/sys/filelock"
)

// ownerLock is held for as long as the command that made a throwaway environment, or a loan, lives.
const ownerLock = "owner.lock"

// acquire returns an environment that is as the project describes.
func (r Runner) acquire(ctx context.Context, p *project) (e *environment, release func(), err error) {
	if e, release, err = r.update(ctx, p); e != nil || err != nil {
		return e, release, err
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
func (r Runner) update(ctx context.Context, p *project) (_ *environment, release func(), err error) {
	if !exists(r.Home.keptDir(p.Dir)) {
		return nil, nil, nil
	}
	r.tidy(ctx)
	unlock, err := r.Home.lock(ctx, p.Dir, r.Emit)
	if err != nil {
		return nil, nil, err
	}
	defer unlock()
	e, err := r.running(p.Dir)
	if err != nil {
		return nil, nil, err
	} else if e == nil {
		r.passOver(ctx, p)
		return nil, nil, nil
	}
	r.Emit(event.Note{Text: "using the environment that is up"})
	mark, err := e.use()
	if err == nil {
		err = e.converge(ctx, p)
	}
	if e.unlocked = true; err != nil {
		_ = mark.Close()
		r.Home.tidyCache()
		return nil, nil, err
	}
	return e, func() {
		r.warn(e.loss())
		_ = mark.Close()
	}, nil
}

// passOver deals with the folder of an environment that is not up. One that
// died stays, for the sake of its log.
func (r Runner) passOver(ctx context.Context, p *project) {
	dead, _ := r.saved(r.Home.keptDir(p.Dir))
	if death := dead.death(); death != nil {
		r.warn(dead.withRemedy(death))
	} else if dead.embedded != nil {
		dead.discard(ctx)
	}
}

// throwaway returns an environment for one command, which has not started.
func (r Runner) throwaway(ctx context.Context, p *project) (e *environment, discard func(), err error) {
	r.tidy(ctx)
	if err := r.Home.makeDir(r.Home.throwawayDir()); err != nil {
		return nil, nil, err
	}
	owner, err := r.Home.claimThrowaway(ctx, func() (*os.File, error) {
		dir, err := os.MkdirTemp(r.Home.throwawayDir(), "")
		if err != nil {
			return nil, err
		}
		return filelock.File(filepath.Join(dir, ownerLock))()
	})
	if err != nil {
		return nil, nil, atomicfile.ExplainFullDisk(err, r.Home.State)
	}
	e = r.newEnvironment(filepath.Dir(owner.Name()), p)
	return e, func() {
		if e.client != nil {
			r.warn(e.loss())
		}
		e.discard(ctx)
		_ = owner.Close()
	}, nil
}

// claimThrowaway serves one command at a time, so that none sees a folder that
// another has made and not yet claimed.
func (h Home) claimThrowaway(ctx context.Context, open func() (*os.File, error)) (*os.File, error) {
	turn, err := filelock.Await(ctx, filelock.Existing(h.throwawayDir()))
	if err != nil {
		return nil, err
	}
	defer func() { _ = turn.Close() }()
	return filelock.Try(open)
}
