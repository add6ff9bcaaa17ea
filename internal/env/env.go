// Package env is the pipeline behind the commands: it loads a project, brings
// its environment up, runs its tests, and keeps the state in between.
package env

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/api/imageset"
	"github.com/seatrial/seatrial/internal/install"
	"github.com/seatrial/seatrial/internal/project/config"
	"github.com/seatrial/seatrial/internal/project/input"
)

// Runner carries out commands on projects' folders.
type Runner struct {
	Home Home
	Emit event.Sink
	// Options are the command line's. An environment that is up remembers its own.
	Options config.Options
	// ForceConflicts takes over the fields that other managers have set.
	ForceConflicts bool
}

// Up starts or updates the folder's environment, or only its cluster, and leaves
// it running. It stays up when a component fails, so that the user can look into it.
func (r Runner) Up(ctx context.Context, dir string, components bool) error {
	p, err := r.loadSettings(dir, false)
	if err == nil && components {
		err = p.render(ctx, r, nil)
	}
	if err != nil {
		return err
	}
	return r.keep(ctx, p, create, func(e *environment) error {
		if e.makeLast(); components {
			return e.converge(ctx, p)
		}
		if err := e.admit(p); err != nil {
			return err
		}
		if err := e.start(ctx, p); err != nil {
			return err
		}
		return e.setStubs(ctx, p.Stubs)
	})
}

// Install brings the components of the folder's environment up to date.
func (r Runner) Install(ctx context.Context, dir string) error {
	p, err := r.loadSettings(dir, false)
	if err == nil {
		err = p.render(ctx, r, nil)
	}
	if err != nil {
		return err
	}
	return r.keep(ctx, p, attach, func(e *environment) error { return e.converge(ctx, p) })
}

// ifDown is what keep does for a project whose environment is not up.
type ifDown int

const (
	create ifDown = iota
	// createTied leaves it to the caller to end the one that it makes.
	createTied
	// attach makes one only where that takes no more than naming the cluster.
	attach
	// attachBriefly is attach, and leaves none.
	attachBriefly
)

// keep works on the project's environment, and leaves one that was up so.
func (r Runner) keep(ctx context.Context, p *project, mode ifDown, work func(*environment) error) error {
	r.tidy(ctx)
	unlock, err := r.Home.lock(ctx, p.Dir, r.Emit)
	if err != nil {
		return err
	}
	defer unlock()
	e, err := r.running(p.Dir)
	if err != nil {
		return err
	} else if e != nil {
		return work(e)
	}
	// An earlier one may have died, or been killed as it started.
	dead, _ := r.saved(r.Home.keptDir(p.Dir))
	death := dead.death()
	if (mode == attach || mode == attachBriefly) && p.Cluster.Provider != config.Existing {
		return cmp.Or(dead.withRemedy(death), fmt.Errorf("no environment is up for %s; run `seatrial up`, or `seatrial up --no-install` for the cluster alone", p.Dir))
	}
	if death != nil {
		r.warn(fmt.Errorf("%w; starting anew", death))
	}
	if err := errors.Join(dead.stop(ctx), r.Home.makeDir(dead.lastingDir)); err != nil {
		return err
	}
	e = r.newEnvironment(dead.lastingDir, p)
	err = work(e)
	// Only the embedded cluster is quick enough to start again after an interrupt.
	if mode == attachBriefly || e.client == nil || ctx.Err() != nil && e.embedded != nil {
		e.discard(ctx)
		return cmp.Or(err, ctx.Err())
	}
	if e.lost || mode == createTied {
		return err
	}
	if err != nil {
		r.Emit(event.Note{Text: "the environment stays up for `seatrial kubectl`; `seatrial down` ends it"})
	}
	return errors.Join(err, e.untie())
}

// Uninstall removes the project's components from its environment, or from the
// existing cluster that it names.
func (r Runner) Uninstall(ctx context.Context, dir string) error {
	return r.visit(ctx, dir, func(e *environment, p *project) error {
		found, err := e.uninstall(ctx, p.Config)
		if err == nil && !found {
			r.Emit(event.Note{Text: "nothing of this project's is installed"})
		}
		if err != nil {
			return err
		}
		return e.save()
	})
}

// LoadImages builds the project's images and gets them to its cluster.
func (r Runner) LoadImages(ctx context.Context, dir string) (images imageset.Set, err error) {
	err = r.visit(ctx, dir, func(e *environment, p *project) error {
		if err := p.prepare(ctx, r.Emit, nil); err != nil {
			return err
		}
		started := make(chan struct{})
		close(started)
		if images, err = e.provideImages(ctx, p, started); err == nil && len(images) == 0 {
			return input.Errorf(input.Position{File: p.File}, `no image was loaded; that needs "images", and a way to the cluster`)
		}
		return err
	})
	return images, err
}

// visit works on a cluster that is there. It leaves no environment that was not up.
func (r Runner) visit(ctx context.Context, dir string, work func(*environment, *project) error) error {
	p, err := r.loadSettings(dir, true)
	if err != nil {
		return err
	}
	return r.keep(ctx, p, attachBriefly, func(e *environment) error {
		err := e.admit(p)
		if err == nil {
			err = e.start(ctx, p)
		}
		if err == nil {
			err = work(e, p)
		}
		return err
	})
}

// Down stops the folder's environment, if it has one. The folder itself may be
// gone. From an existing cluster it only uninstalls.
func (r Runner) Down(ctx context.Context, dir string) error {
	project, err := config.Resolve(dir)
	if err != nil {
		if project, _ = filepath.Abs(dir); !exists(r.Home.keptDir(project)) {
			return err
		}
	}
	// Deferred, so that it comes after the cluster has let go of what it held.
	defer r.tidy(ctx)
	// With only the lock there, an `up` is about to make the folder.
	if dir := r.Home.keptDir(project); !exists(dir) && !exists(dir+lockSuffix) {
		r.Emit(event.Note{Text: "no environment is up for " + project})
		return nil
	}
	unlock, err := r.Home.lock(ctx, project, r.Emit)
	if err != nil {
		return err
	}
	defer unlock()
	e, err := r.saved(r.Home.keptDir(project))
	if errors.Is(err, errNewer) {
		return err
	} else if err != nil && !exists(e.embedded.LogFile()) {
		// Only an embedded cluster can be stopped without it.
		r.warn(errors.New("the environment's state cannot be read, so a cluster of kind's or of a command's stays; its name is " + e.clusterName()))
	}
	r.warn(e.death())
	if e.isUp() && e.connect() == nil && e.state.Cluster.Provider == config.Existing {
		if err := e.leave(ctx); err != nil {
			return err
		}
	}
	return e.stop(ctx)
}

// leave uninstalls from an existing cluster, unless that cannot be reached.
func (e *environment) leave(ctx context.Context) error {
	if err := e.askVersion(ctx); err != nil {
		e.Emit(event.Warning{Text: fmt.Sprintf("%v; what is installed there stays until `seatrial uninstall`", err)})
		return ctx.Err()
	}
	// The file may be gone or broken, and then the remembered undo commands serve.
	settings, _ := config.Load(e.state.Project, e.state.Options)
	_, err := e.uninstall(ctx, settings)
	if err == nil {
		e.Emit(event.Note{Text: "the cluster stays: " + e.state.DescribeCluster()})
	}
	return err
}

// Plan returns the project's components in their order. It needs no cluster.
func (r Runner) Plan(ctx context.Context, dir string) (install.Plan, error) {
	p, err := r.loadSettings(dir, false)
	if err != nil {
		return nil, err
	}
	if err := p.render(ctx, r, nil); err != nil {
		return nil, err
	}
	p.noteUnusedImages(r.Emit)
	return p.plan, nil
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
