package env

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/seatrial/seatrial/internal/atomicfile"
	"github.com/seatrial/seatrial/internal/claim"
	"github.com/seatrial/seatrial/internal/config"
	"github.com/seatrial/seatrial/internal/event"
	"github.com/seatrial/seatrial/internal/input"
	"github.com/seatrial/seatrial/internal/watch"
)

const (
	waitingLine = "waiting for changes; Ctrl-C ends the watch"
	// watchMark is in the folder of a watch's own environment.
	watchMark = "watched"
)

// Session is a series of runs on one environment.
type Session struct {
	dir   string
	files *watch.Watcher
	// own is the environment that it has started, if the folder's is not up.
	own     *environment
	release func()
}

// Watch calls run at first and after each save, until ctx ends. It watches the
// project's sources, and whatever scope adds or takes away.
func (r Runner) Watch(ctx context.Context, dir string, scope watch.Scope, run func(*Session)) error {
	dir, err := config.Resolve(dir)
	if err != nil {
		return err
	}
	s := &Session{dir: dir}
	if s.files, err = watch.New(); err != nil {
		return err
	}
	defer s.files.Close()
	defer s.dropOwn()
	for {
		if err := s.files.Begin(r.scopeOf(dir, scope)); err != nil {
			return err
		}
		if run(s); ctx.Err() != nil {
			return ctx.Err()
		}
		saves, outputs := s.files.End()
		if len(outputs) > 0 {
			r.Emit(event.Note{Text: "taken for the run's own output: " + someOf(outputs) + "; save again if that is wrong"})
		}
		if len(saves) == 0 {
			r.Emit(event.Watching{Text: waitingLine})
			if saves, err = s.files.Await(ctx, waitingLine+"\n"); err != nil {
				return err
			}
		}
		r.Emit(event.Changed{Files: someOf(saves)})
	}
}

func (r Runner) scopeOf(dir string, scope watch.Scope) watch.Scope {
	project := watch.ScopeOf(r.outline(dir))
	project.Roots, project.Patterns = append(project.Roots, scope.Roots...), scope.Patterns
	project.Excluded = append([]string{r.Home.State, r.Home.Cache}, scope.Excluded...)
	return project
}

func someOf(paths []string) string {
	const mostNamed = 5
	var names []string
	for _, path := range paths[:min(len(paths), mostNamed)] {
		names = append(names, input.Display(path))
	}
	if len(paths) > mostNamed {
		return fmt.Sprintf("%s and %d more", strings.Join(names, ", "), len(paths)-mostNamed)
	}
	return strings.Join(names, ", ")
}

// Test is Runner.Test, but keeps the environment that it starts for the next run.
func (s *Session) Test(ctx context.Context, r Runner, options TestOptions) (Outcome, error) {
	p, err := r.loadSettings(s.dir, true)
	if err != nil {
		return Outcome{}, err
	}
	prepared := map[string]bool{}
	if err := p.prepare(ctx, r.Emit, prepared); err != nil {
		return Outcome{}, err
	}
	if len(p.Prepare) > 0 {
		s.files.Prepared()
	}
	return r.test(ctx, p, options, prepared, func(ctx context.Context, p *project) (*environment, func(), error) {
		return s.acquire(ctx, r, p)
	})
}

func (s *Session) acquire(ctx context.Context, r Runner, p *project) (e *environment, release func(), err error) {
	if e, release, err = r.update(ctx, p); e != nil || err != nil {
		return e, release, err
	}
	switch {
	case s.own == nil:
	case !s.own.isUp():
		r.Emit(event.Note{Text: "the cluster has stopped; starting another"})
		s.dropOwn()
	case !s.own.state.Cluster.Equal(p.Cluster):
		r.Emit(event.Note{Text: `"cluster" has changed; starting another`})
		s.dropOwn()
	}
	if s.own == nil {
		if s.own, s.release, err = r.throwaway(ctx, p); err != nil {
			return nil, nil, err
		}
		err = atomicfile.Replace(filepath.Join(s.own.lastingDir, watchMark), nil)
		if err == nil && p.Cluster.Provider == config.Existing {
			s.release, err = s.own.borrow(ctx, p, s.release)
		}
		if err != nil {
			s.dropOwn()
			return nil, nil, err
		}
	}
	// A cluster that runs outlasts a failed build or install.
	if err = s.own.converge(ctx, p); s.own.client == nil {
		s.dropOwn()
	}
	return s.own, func() {}, err
}

func (s *Session) dropOwn() {
	if s.own != nil {
		s.release()
		s.own = nil
	}
}

// inView is running, for a command that only looks: it also finds a watch's own environment.
func (r Runner) inView(project string) (*environment, error) {
	if e, err := r.running(project); e != nil || err != nil {
		return e, err
	}
	entries, _ := os.ReadDir(r.Home.throwawayDir())
	for _, entry := range entries {
		dir := filepath.Join(r.Home.throwawayDir(), entry.Name())
		e, err := r.saved(dir)
		if err != nil || e.state.Project != project || !exists(filepath.Join(dir, watchMark)) || !e.isUp() {
			continue
		}
		// A killed watch leaves its folder behind.
		owner, err := claim.Try(claim.Existing(filepath.Join(dir, ownerLock)))
		if errors.Is(err, claim.ErrHeld) {
			return e, e.connect()
		}
		_ = owner.Close()
	}
	return nil, nil
}
