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

	"github.com/seatrial/seatrial/internal/config"
	"github.com/seatrial/seatrial/internal/event"
)

// Runner carries out commands on projects' folders.
type Runner struct {
	Home Home
	Emit event.Sink
}

// Up starts or updates the folder's environment and leaves it running. It stays
// up when a component fails, so that the user can look into it.
func (r Runner) Up(ctx context.Context, dir string) error {
	p, err := loadProject(ctx, dir, r.Emit)
	if err != nil {
		return err
	}
	unlock, err := r.Home.lock(ctx, p.Dir, r.Emit)
	if err != nil {
		return err
	}
	defer unlock()
	e, err := r.running(p.Dir)
	if err != nil {
		return err
	}
	if e != nil {
		return e.converge(ctx, p)
	}
	e = r.environmentIn(r.Home.keptDir(p.Dir))
	if err := errors.Join(e.cluster.Stop(), r.Home.makeDir(e.dir)); err != nil {
		return err
	}
	err = e.converge(ctx, p)
	if e.client == nil || ctx.Err() != nil {
		e.discard()
		return cmp.Or(err, ctx.Err())
	}
	if err != nil {
		r.Emit(event.Note{Text: "the cluster stays up for `seatrial kubectl`; `seatrial down` stops it"})
	}
	return errors.Join(err, e.cluster.Keep())
}

// Down stops the folder's environment, if it has one. The folder itself may be gone.
func (r Runner) Down(ctx context.Context, dir string) error {
	project, err := config.Resolve(dir)
	if err != nil {
		if project, _ = filepath.Abs(dir); !exists(r.Home.keptDir(project)) {
			return err
		}
	}
	e := r.environmentIn(r.Home.keptDir(project))
	if !exists(e.dir) {
		r.Emit(event.Note{Text: "no environment is up for " + project})
		return nil
	}
	unlock, err := r.Home.lock(ctx, project, r.Emit)
	if err != nil {
		return err
	}
	defer unlock()
	return r.Emit.Step("stop cluster", func() (string, error) { return "", e.cluster.Stop() })
}

// Within calls use with the variables that reach the folder's environment as it
// is, or a throwaway one.
func (r Runner) Within(ctx context.Context, dir string, use func(variables []string) error) error {
	project, err := config.Resolve(dir)
	if err != nil {
		return err
	}
	e, err := r.running(project)
	if err != nil {
		return err
	}
	if e == nil {
		p, err := loadProject(ctx, dir, r.Emit)
		if err != nil {
			return err
		}
		var release func()
		if e, release, err = r.acquire(ctx, p); err != nil {
			return err
		}
		defer release()
	}
	variables, err := e.commandEnv(usersKubeconfig)
	if err != nil {
		return err
	}
	return use(variables)
}

// acquire returns an environment that is as the project describes.
func (r Runner) acquire(ctx context.Context, p *project) (e *environment, release func(), err error) {
	if e, err = r.update(ctx, p); e != nil || err != nil {
		return e, func() {}, err
	}
	dir, err := r.Home.throwawayDir()
	if err != nil {
		return nil, nil, err
	}
	e = r.environmentIn(dir)
	if err := e.converge(ctx, p); err != nil {
		e.discard()
		return nil, nil, err
	}
	return e, e.discard, nil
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

// Kubeconfig returns the administrator's kubeconfig for the folder's environment.
func (r Runner) Kubeconfig(dir string) ([]byte, error) {
	e, err := r.mustBeUp(dir)
	if err != nil {
		return nil, err
	}
	return []byte(e.state.Kubeconfig), nil
}

// Variables returns those that reach the folder's environment, which must be up.
func (r Runner) Variables(dir string) ([]string, error) {
	e, err := r.mustBeUp(dir)
	if err != nil {
		return nil, err
	}
	return e.commandEnv(usersKubeconfig)
}

func (r Runner) mustBeUp(dir string) (*environment, error) {
	project, err := config.Resolve(dir)
	if err != nil {
		return nil, err
	}
	e, err := r.running(project)
	if e != nil || err != nil {
		return e, err
	}
	for parent := filepath.Dir(project); parent != filepath.Dir(parent); parent = filepath.Dir(parent) {
		if above, _ := r.running(parent); above != nil {
			return nil, fmt.Errorf("no environment is up for %s, but one is for %s; run this there", project, parent)
		}
	}
	return nil, fmt.Errorf("no environment is up for %s; run `seatrial up` there first", project)
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
