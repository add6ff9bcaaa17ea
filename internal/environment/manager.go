// Package environment gives commands a cluster that has a project's images,
// components and users. Manager.Open returns an Environment with a Lifetime,
// Converge makes it what the project describes, and Close ends the command's use of it.
package environment

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/project"
	"github.com/seatrial/seatrial/internal/project/config"
	"github.com/seatrial/seatrial/internal/project/input"
	"github.com/seatrial/seatrial/internal/state"
)

// Manager finds, opens and removes the environments of one home.
type Manager struct {
	Home state.Home
	Emit event.Sink
	// Options are the command line's. An environment that is up remembers its own.
	Options config.Options
	// ForceConflicts takes over the fields that other field managers have set.
	ForceConflicts bool
}

// LoadProject reads a folder's project. If its environment is up, the options that
// it came up with fill the gaps in the command line's, and that includes its profiles.
func (m Manager) LoadProject(ctx context.Context, dir string) (*project.Project, error) {
	return input.Interruptible(ctx, func() (*project.Project, error) { return m.loadProject(dir, inheritAll) })
}

// loadProjectToChange is LoadProject for the commands that choose an environment's profiles.
func (m Manager) loadProjectToChange(ctx context.Context, dir string) (*project.Project, error) {
	return input.Interruptible(ctx, func() (*project.Project, error) { return m.loadProject(dir, config.Options.Over) })
}

func (m Manager) loadProject(dir string, inherit func(given, earlier config.Options) config.Options) (*project.Project, error) {
	dir, err := config.Resolve(dir)
	if err != nil {
		return nil, err
	}
	e, err := m.find(dir)
	if errors.Is(err, state.ErrNewer) {
		return nil, err
	}
	if e.isUp() {
		return project.Load(dir, inherit(m.Options, e.state.Options))
	}
	return project.Load(dir, m.Options)
}

func inheritAll(given, earlier config.Options) config.Options {
	options := given.Over(earlier)
	if options.Profiles == nil {
		options.Profiles = earlier.Profiles
	}
	return options
}

// Outline reads what it can of a project, even of one with mistakes, with the options that LoadProject would use.
func (m Manager) Outline(dir string) config.Outline {
	if e, _ := m.find(dir); e.isUp() {
		return config.ReadOutline(dir, inheritAll(m.Options, e.state.Options))
	}
	return config.ReadOutline(dir, m.Options)
}

// read returns what is saved in an environment's folder, even by a start that was cut short.
// With an error, it returns an environment with an empty state, which can still be deleted.
func (m Manager) read(dir string) (*Environment, error) {
	saved, err := state.Read(dir)
	return m.newEnvironment(dir, saved, nil), err
}

// find reads the environment of a project's folder, whether or not it is up.
func (m Manager) find(projectDir string) (*Environment, error) {
	return m.read(m.Home.EnvironmentDir(projectDir))
}

// findUp returns the environment of a project's folder, or nil if it is not up.
func (m Manager) findUp(projectDir string) (*Environment, error) {
	e, err := m.find(projectDir)
	if err != nil || !e.isUp() {
		return nil, err
	}
	if err := e.connect(); err != nil {
		return nil, err
	}
	return e, nil
}

// requireUp is findUp for the commands that never start an environment.
func (m Manager) requireUp(dir string) (*Environment, error) {
	projectDir, err := config.Resolve(dir)
	if err != nil {
		return nil, err
	}
	e, err := m.findUp(projectDir)
	if e != nil || err != nil {
		return e, err
	}
	previous, _ := m.find(projectDir)
	if err := previous.withRemedy(previous.exitError()); err != nil {
		return nil, err
	}
	if hint := m.upAboveHint(projectDir); hint != "" {
		return nil, fmt.Errorf("no environment is up for %s%s", projectDir, hint)
	}
	return nil, fmt.Errorf("no environment is up for %s; run `seatrial up` there first", projectDir)
}

// upAboveHint continues a sentence with the nearest parent folder whose environment is up. It is empty if there is none.
func (m Manager) upAboveHint(projectDir string) string {
	for parent := filepath.Dir(projectDir); parent != filepath.Dir(parent); parent = filepath.Dir(parent) {
		if above, _ := m.findUp(parent); above != nil {
			return ", but one is for " + parent + "; run this there"
		}
	}
	return ""
}

// allUp returns the environments of all projects that are up.
func (m Manager) allUp() []*Environment {
	var up []*Environment
	for _, dir := range m.Home.EnvironmentDirs() {
		if e, err := m.read(dir); err == nil && e.isUp() {
			up = append(up, e)
		}
	}
	return up
}

func (m Manager) lock(ctx context.Context, projectDir string) (*state.Lock, error) {
	return m.Home.Lock(ctx, projectDir, func() {
		m.Emit(event.Note{Text: "waiting for another seatrial command on this folder's environment"})
	})
}

// cleanUp removes what commands left that were killed outright.
func (m Manager) cleanUp(ctx context.Context) {
	m.Home.ForEachAbandoned(ctx, func(abandoned state.Abandoned) {
		e, err := m.read(abandoned.Dir)
		if errors.Is(err, state.ErrNewer) {
			return
		}
		if abandoned.Incomplete {
			e = m.newEnvironment(abandoned.Dir, state.State{}, nil)
		}
		if !e.isChildProcess() && !e.traits.Preexisting {
			m.Emit(event.Note{Text: "an earlier run in " + e.state.Project + " left the cluster " + clusterName(e.dir)})
		}
		e.discard(ctx)
	})
	m.Home.CleanCache()
}

func (m Manager) warn(problem error) {
	if problem != nil {
		m.Emit(event.Warning{Text: problem.Error()})
	}
}
