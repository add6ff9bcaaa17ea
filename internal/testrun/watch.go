package testrun

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/environment"
	"github.com/seatrial/seatrial/internal/project"
	"github.com/seatrial/seatrial/internal/project/config"
	"github.com/seatrial/seatrial/internal/project/input"
	"github.com/seatrial/seatrial/internal/state"
	"github.com/seatrial/seatrial/internal/watch"
)

const waitingLine = "waiting for changes; Ctrl-C ends the watch"

// Session is a series of runs on one environment.
type Session struct {
	dir   string
	files *watch.Watcher
	// changed has the files whose saves have started this run.
	changed []string
	// earlier is the project of the last run, if that got as far as its tests.
	earlier *project.Project
	// owned is the folder's environment, if the watch has started it.
	owned *environment.Environment
}

// Watch calls run at first and after each save, until ctx ends. It watches the
// project's sources, and whatever scope adds or takes away.
func Watch(ctx context.Context, m environment.Manager, dir string, scope watch.Scope, run func(*Session)) error {
	dir, err := config.Resolve(dir)
	if err != nil {
		return err
	}
	files, err := watch.New()
	if err != nil {
		return err
	}
	defer files.Close()
	s := &Session{dir: dir, files: files}
	defer s.closeOwned(ctx)
	for {
		if err := s.files.Begin(scopeOf(m, dir, scope)); err != nil {
			return err
		}
		run(s)
		if ctx.Err() != nil {
			return ctx.Err()
		}
		saves, outputs := s.files.End()
		if len(outputs) > 0 {
			m.Emit(event.Note{Text: "taken for the run's own output: " + listPaths(outputs) + "; save again if that is wrong"})
		}
		if len(saves) == 0 {
			m.Emit(event.Watching{Text: waitingLine})
			if saves, err = s.files.Await(ctx, waitingLine+"\n"); err != nil {
				return err
			}
		}
		s.changed = saves
		m.Emit(event.Changed{Files: listPaths(saves)})
	}
}

// scopeOf is called for each run, since a save may change what the project's sources are.
func scopeOf(m environment.Manager, dir string, extra watch.Scope) watch.Scope {
	scope := watch.ScopeOf(m.Outline(dir))
	scope.Roots = append(scope.Roots, extra.Roots...)
	scope.Patterns = extra.Patterns
	scope.Excluded = append([]string{m.Home.State, m.Home.Cache}, extra.Excluded...)
	return scope
}

// listPaths names the first few, and counts the rest.
func listPaths(paths []string) string {
	const maxNamed = 5
	var names []string
	for _, path := range paths[:min(len(paths), maxNamed)] {
		names = append(names, input.Display(path))
	}
	if len(paths) > maxNamed {
		return fmt.Sprintf("%s and %d more", strings.Join(names, ", "), len(paths)-maxNamed)
	}
	return strings.Join(names, ", ")
}

// Test is the function Test, but keeps the environment that it starts for the next run.
func (s *Session) Test(ctx context.Context, m environment.Manager, options TestOptions) (Outcome, error) {
	earlier := s.earlier
	s.earlier = nil
	p, err := m.LoadProject(ctx, s.dir)
	if err != nil {
		return Outcome{}, err
	}
	if err := p.RunPrepare(ctx, m.Home.Cache, m.Emit); err != nil {
		return Outcome{}, err
	}
	if len(p.Prepare) > 0 {
		s.files.Prepared()
	}
	if earlier != nil && areTestFiles(s.changed, p.Dir) {
		p.ReuseGoImages(earlier)
	}
	options.Clusters, options.changed = 1, s.changed
	outcome, err := builtins().test(ctx, m, p, options, s.open)
	if err == nil {
		s.earlier = p
	}
	return outcome, err
}

// areTestFiles reports whether all paths are of YAML files in the folders of Chainsaw tests.
func areTestFiles(paths []string, projectDir string) bool {
	return !slices.ContainsFunc(paths, func(path string) bool {
		dir := filepath.Dir(path)
		hasTest := state.Exists(filepath.Join(dir, "chainsaw-test.yaml")) || state.Exists(filepath.Join(dir, "chainsaw-test.yml"))
		return !slices.Contains([]string{".yaml", ".yml"}, filepath.Ext(path)) || !hasTest || dir == projectDir
	})
}

func (s *Session) open(ctx context.Context, m environment.Manager, p *project.Project) (testEnvironment, func(), error) {
	keepOpen := func() {}
	if s.owned != nil && s.owned.Reusable(p) {
		return s.owned, keepOpen, s.owned.Converge(ctx, p)
	}
	s.closeOwned(ctx)
	e, err := m.Open(ctx, p, environment.Session)
	if err != nil {
		return nil, nil, err
	}
	if e.Joined() {
		return convergeOrClose(ctx, e, p)
	}
	s.owned = e
	err = e.Converge(ctx, p)
	// A cluster that runs outlasts a failed build or install.
	if err != nil && !e.EndsOnClose() {
		s.closeOwned(ctx)
	}
	return e, keepOpen, err
}

func (s *Session) closeOwned(ctx context.Context) {
	if s.owned != nil {
		_ = s.owned.Close(ctx) // It fails only for an environment that is to stay up.
		s.owned = nil
	}
}
