package testrun

import (
	"context"
	"fmt"
	"strings"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/environment"
	"github.com/seatrial/seatrial/internal/project"
	"github.com/seatrial/seatrial/internal/project/config"
	"github.com/seatrial/seatrial/internal/project/input"
	"github.com/seatrial/seatrial/internal/watch"
)

const waitingLine = "waiting for changes; Ctrl-C ends the watch"

// Session is a series of runs on one environment.
type Session struct {
	dir   string
	files *watch.Watcher
	// own is the folder's environment, if the watch has started it.
	own *environment.Environment
}

// Watch calls run at first and after each save, until ctx ends. It watches the
// project's sources, and whatever scope adds or takes away.
func Watch(ctx context.Context, m environment.Manager, dir string, scope watch.Scope, run func(*Session)) error {
	dir, err := config.Resolve(dir)
	if err != nil {
		return err
	}
	s := &Session{dir: dir}
	if s.files, err = watch.New(); err != nil {
		return err
	}
	defer s.files.Close()
	defer s.closeOwn(ctx)
	for {
		if err := s.files.Begin(scopeOf(m, dir, scope)); err != nil {
			return err
		}
		if run(s); ctx.Err() != nil {
			return ctx.Err()
		}
		saves, outputs := s.files.End()
		if len(outputs) > 0 {
			m.Emit(event.Note{Text: "taken for the run's own output: " + someOf(outputs) + "; save again if that is wrong"})
		}
		if len(saves) == 0 {
			m.Emit(event.Watching{Text: waitingLine})
			if saves, err = s.files.Await(ctx, waitingLine+"\n"); err != nil {
				return err
			}
		}
		m.Emit(event.Changed{Files: someOf(saves)})
	}
}

func scopeOf(m environment.Manager, dir string, scope watch.Scope) watch.Scope {
	project := watch.ScopeOf(m.Outline(dir))
	project.Roots, project.Patterns = append(project.Roots, scope.Roots...), scope.Patterns
	project.Excluded = append([]string{m.Home.State, m.Home.Cache}, scope.Excluded...)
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

// Test is the function Test, but keeps the environment that it starts for the next run.
func (s *Session) Test(ctx context.Context, m environment.Manager, options TestOptions) (Outcome, error) {
	p, err := m.LoadProject(s.dir)
	if err != nil {
		return Outcome{}, err
	}
	if err := p.RunPrepare(ctx, m.Emit); err != nil {
		return Outcome{}, err
	}
	if len(p.Prepare) > 0 {
		s.files.Prepared()
	}
	return test(ctx, m, p, options, s.open)
}

func (s *Session) open(ctx context.Context, m environment.Manager, p *project.Project) (*environment.Environment, func(), error) {
	keepOpen := func() {}
	if s.own != nil && s.own.Reusable(p) {
		return s.own, keepOpen, s.own.Converge(ctx, p)
	}
	s.closeOwn(ctx)
	e, err := m.Open(ctx, p, environment.Session)
	if err != nil {
		return nil, nil, err
	}
	if e.Joined() {
		return convergeOrClose(ctx, e, p)
	}
	s.own = e
	err = e.Converge(ctx, p)
	// A cluster that runs outlasts a failed build or install.
	if err != nil && !e.EndsOnClose() {
		s.closeOwn(ctx)
	}
	return e, keepOpen, err
}

func (s *Session) closeOwn(ctx context.Context) {
	if s.own != nil {
		_ = s.own.Close(ctx) // It fails only for an environment that is to stay up.
		s.own = nil
	}
}
