package environment

import (
	"context"
	"errors"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/api/imageset"
	"github.com/seatrial/seatrial/internal/install"
	"github.com/seatrial/seatrial/internal/project"
	"github.com/seatrial/seatrial/internal/project/input"
	"github.com/seatrial/seatrial/internal/state"
)

// Up starts or updates the folder's environment, and leaves it running. It stays up
// when a component fails, so that the user can look into it.
func (m Manager) Up(ctx context.Context, dir string) error {
	p, err := m.renderProjectToChange(ctx, dir)
	if err != nil {
		return err
	}
	return m.with(ctx, p, Persistent, func(e *Environment) error {
		e.makePersistent()
		return e.Converge(ctx, p)
	})
}

// UpWithoutInstall is Up for the cluster alone.
func (m Manager) UpWithoutInstall(ctx context.Context, dir string) error {
	p, err := m.loadProjectToChange(ctx, dir)
	if err != nil {
		return err
	}
	return m.with(ctx, p, Persistent, func(e *Environment) error {
		e.makePersistent()
		if err := e.validateAndStart(ctx, p); err != nil {
			return err
		}
		return e.setStubs(ctx, p.Stubs)
	})
}

// makePersistent takes an environment away from the Session that started it, if one did.
func (e *Environment) makePersistent() {
	if state.Disown(e.dir) {
		const text = "another command, such as `seatrial test --watch`, started this environment; now it stays up when that ends"
		e.Emit(event.Note{Text: text})
	}
}

// Install brings the components of the folder's environment up to date.
func (m Manager) Install(ctx context.Context, dir string) error {
	p, err := m.renderProjectToChange(ctx, dir)
	if err != nil {
		return err
	}
	return m.with(ctx, p, Attached, func(e *Environment) error { return e.Converge(ctx, p) })
}

// Uninstall removes the project's components from its environment, or from the
// existing cluster that it names. allMachines includes what others have installed there from the same path.
func (m Manager) Uninstall(ctx context.Context, dir string, allMachines bool) error {
	p, err := m.LoadProject(ctx, dir)
	if err != nil {
		return err
	}
	return m.with(ctx, p, AttachedOnce, func(e *Environment) error {
		if err := e.validateAndStart(ctx, p); err != nil {
			return err
		}
		render := func(ctx context.Context) (install.Plan, error) {
			err := p.Render(ctx, m.Home.Cache, m.Emit)
			return p.Plan, err
		}
		found, err := e.uninstall(ctx, p.Config, &install.Others{All: allMachines, Plan: render})
		if err != nil {
			return err
		}
		if !found {
			m.Emit(event.Note{Text: "nothing of this project's is installed"})
		}
		return e.save()
	})
}

// LoadImages builds the project's images and gets them to its cluster.
func (m Manager) LoadImages(ctx context.Context, dir string) (imageset.Set, error) {
	p, err := m.LoadProject(ctx, dir)
	if err != nil {
		return nil, err
	}
	var images imageset.Set
	err = m.with(ctx, p, AttachedOnce, func(e *Environment) error {
		if err := e.validateAndStart(ctx, p); err != nil {
			return err
		}
		if err := p.RunPrepare(ctx, m.Home.Cache, m.Emit); err != nil {
			return err
		}
		started := make(chan struct{})
		close(started)
		images, err = e.buildAndLoadImages(ctx, p, nil, started)
		if err != nil {
			return err
		}
		if len(images) == 0 {
			return input.Errorf(input.Position{File: p.File}, `no image was loaded; that needs "images", and a way to the cluster`)
		}
		return nil
	})
	return images, err
}

// Plan returns the project's components in their order. It needs no cluster.
func (m Manager) Plan(ctx context.Context, dir string, skipPrepare bool) (install.Plan, error) {
	p, err := m.loadProjectToChange(ctx, dir)
	if err != nil {
		return nil, err
	}
	if skipPrepare {
		p.Prepare = nil
	}
	if err := p.Render(ctx, m.Home.Cache, m.Emit); err != nil {
		return nil, err
	}
	p.NoteUnusedImages(m.Emit)
	return p.Plan, nil
}

func (m Manager) renderProjectToChange(ctx context.Context, dir string) (*project.Project, error) {
	p, err := m.loadProjectToChange(ctx, dir)
	if err != nil {
		return nil, err
	}
	if err := m.Render(ctx, p); err != nil {
		return nil, err
	}
	return p, nil
}

// with opens the project's environment, calls work, and closes it.
func (m Manager) with(ctx context.Context, p *project.Project, lifetime Lifetime, work func(*Environment) error) error {
	e, err := m.Open(ctx, p, lifetime)
	if err != nil {
		return err
	}
	err = work(e)
	switch {
	case e.staysUp(ctx) && err != nil:
		m.Emit(event.Note{Text: "the environment stays up for `seatrial kubectl`; `seatrial down` ends it"})
	case !e.staysUp(ctx) && !e.joined && err == nil:
		// An interrupt that came just after the work still makes Close delete the environment.
		err = ctx.Err()
	}
	return errors.Join(err, e.Close(ctx))
}

func (e *Environment) validateAndStart(ctx context.Context, p *project.Project) error {
	if err := e.validate(p); err != nil {
		return err
	}
	return e.start(ctx, p)
}
