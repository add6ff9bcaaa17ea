package testrun

import (
	"errors"
	"path/filepath"
	"slices"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/environment"
	"github.com/seatrial/seatrial/internal/project/config"
	"github.com/seatrial/seatrial/internal/project/input"
	"github.com/seatrial/seatrial/internal/suite"
	"github.com/seatrial/seatrial/internal/suite/chainsaw"
	"github.com/seatrial/seatrial/internal/suite/command"
)

// Selection says which tests to load, and how.
type Selection struct {
	// Suites are names from seatrial.yaml; none stands for all.
	Suites []string
	// TestDirs are folders of Chainsaw tests to run in place of the project's suites.
	TestDirs []string
	Chainsaw chainsaw.Flags
	Shard    suite.Shard
}

// List loads and validates the folder's tests. It runs nothing.
func List(m environment.Manager, dir string, selection Selection) ([]suite.Suite, error) {
	p, err := m.LoadProject(dir)
	if err != nil {
		return nil, err
	}
	return selection.load(p.Config, m.Emit)
}

// load fails when there is no test at all, or a suite has none: a wrong path or
// pattern must not pass for success.
func (s Selection) load(settings *config.Config, emit event.Sink) ([]suite.Suite, error) {
	entries, err := s.entries(settings)
	errs := []error{err}
	var suites []suite.Suite
	for _, entry := range entries {
		loaded, err := s.loadSuite(settings, entry)
		suites, errs = append(suites, loaded), append(errs, err)
	}
	if err := errors.Join(errs...); err != nil {
		return nil, err
	}
	selected := countTests(suites)
	s.Shard.Apply(suites)
	switch {
	case len(suites) == 0:
		return nil, input.Errorf(input.Position{File: settings.File}, `no tests found: "tests" is empty`)
	case selected == 0:
		return nil, input.Errorf(input.Position{}, "no tests found: the selector and patterns leave none; `seatrial test --list` shows the names")
	case countTests(suites) == 0:
		return nil, input.Errorf(input.Position{}, "no tests found in shard %d of %d; there are more shards than tests", s.Shard.Index, s.Shard.Count)
	}
	return suites, chainsaw.Review(suites, emit, s.Chainsaw.AllWarnings)
}

func (s Selection) entries(settings *config.Config) ([]config.Suite, error) {
	var entries []config.Suite
	for _, dir := range s.TestDirs {
		path, err := config.Resolve(dir)
		if err != nil {
			return nil, err
		}
		entries = append(entries, config.Suite{Name: filepath.Clean(dir), Chainsaw: path})
	}
	var names []string
	for _, entry := range settings.Tests {
		if names = append(names, entry.Name); len(s.TestDirs)+len(s.Suites) == 0 || slices.Contains(s.Suites, entry.Name) {
			entries = append(entries, entry)
		}
	}
	for _, name := range s.Suites {
		if !slices.Contains(names, name) {
			return nil, input.Errorf(input.Position{}, "--suite: there is no suite %q%s", name, input.SuggestOrList(name, names))
		}
	}
	return entries, nil
}

func (s Selection) loadSuite(settings *config.Config, entry config.Suite) (suite.Suite, error) {
	if entry.Run != "" {
		loaded := command.New(entry, settings.Dir)
		filter := suite.Filter{Labels: s.Chainsaw.Labels, Include: s.Chainsaw.Overrides.Include, Exclude: s.Chainsaw.Overrides.Exclude}
		loaded.Narrow(func(int) bool { return filter.Selects(nil, entry.Name) })
		return loaded, nil
	}
	loaded, err := chainsaw.Load(settings, entry, s.Chainsaw)
	if err == nil && loaded.Found == 0 {
		err = input.Errorf(entry.At, "no tests found in %s; a test is a file named %s, at any depth", input.Display(entry.Chainsaw), loaded.Configuration().TestFiles()[0])
	}
	return loaded, err
}

func countTests(suites []suite.Suite) (count int) {
	for _, s := range suites {
		count += len(s.Tests())
	}
	return count
}
