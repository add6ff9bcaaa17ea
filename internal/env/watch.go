package env

import (
	"context"
	"fmt"
	"strings"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/project/config"
	"github.com/seatrial/seatrial/internal/project/input"
	"github.com/seatrial/seatrial/internal/sys/filelock"
	"github.com/seatrial/seatrial/internal/watch"
)

const waitingLine = "waiting for changes; Ctrl-C ends the watch"

// Session is a series of runs on one environment.
type Session struct {
	dir   string
	files *watch.Watcher
	// own is the folder's environment, if the watch has started it.
	own *loan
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
	defer s.dropOwn(ctx)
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

func (s *Session) acquire(ctx context.Context, r Runner, p *project) (_ *environment, release func(), err error) {
	switch {
	case s.own == nil:
	case !filelock.Holds(s.own.owner):
		s.dropOwn(ctx)
	case !s.own.isUp():
		r.Emit(event.Note{Text: "the cluster has stopped; starting another"})
		s.dropOwn(ctx)
	case !s.own.state.Cluster.Equal(p.Cluster):
		r.Emit(event.Note{Text: `"cluster" has changed; starting another`})
		s.dropOwn(ctx)
	default:
		return s.own.environment, func() {}, s.own.converge(ctx, p)
	}
	// A cluster that runs outlasts a failed build or install.
	if s.own, err = r.lend(ctx, p); err != nil {
		return nil, nil, err
	}
	if s.own == nil {
		return r.acquire(ctx, p)
	}
	return s.own.environment, func() {}, nil
}

func (s *Session) dropOwn(ctx context.Context) {
	if s.own != nil {
		s.own.end(context.WithoutCancel(ctx))
		s.own = nil
	}
}
