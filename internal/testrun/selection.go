package testrun

import (
	"context"
	"errors"
	"path/filepath"
	"slices"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/environment"
	"github.com/seatrial/seatrial/internal/project/config"
	"github.com/seatrial/seatrial/internal/project/input"
	"github.com/seatrial/seatrial/internal/suite"
	"github.com/seatrial/seatrial/internal/suite/chainsaw"
	"github.com/seatrial/seatrial/internal/watch"
)

// Selection says which tests to load, and how.
type Selection struct {
	// Suites are names from seatrial.yaml; none stands for all.
	Suites []string
	// TestDirs are folders of Chainsaw tests to run in place of the project's suites.
	TestDirs []string
	Pick     Pick
	Chainsaw chainsaw.Flags
	Shard    suite.Shard
	// ShardTimes, if set, is the earlier run by whose times the shards are balanced.
	ShardTimes History
	// RerunFailed leaves out the tests that did not fail when they last ran.
	RerunFailed bool

	history History
	// part is this cluster's share of the shard.
	part suite.Shard
	// changed has the files whose tests run first in a watch, as do those that have failed. It is nil outside a watch.
	changed []string
}

// filter is for the formats that have no selection flags of their own, and so follow Chainsaw's.
func (s Selection) filter() suite.Filter {
	return suite.Filter{Labels: s.Chainsaw.Labels, Include: s.Chainsaw.Overrides.Include, Exclude: s.Chainsaw.Overrides.Exclude}
}

// loadedSuite is a suite, and the entry that it was loaded from.
type loadedSuite struct {
	suite.Suite
	entry config.Suite
}

// List loads and validates the folder's tests. It runs nothing.
func List(ctx context.Context, m environment.Manager, dir string, selection Selection) ([]suite.Suite, error) {
	p, err := m.LoadProject(ctx, dir)
	if err != nil {
		return nil, err
	}
	selection.history = readHistory(m.Home, p.Dir)
	loaded, err := input.Interruptible(ctx, func() (selected, error) { return builtins().load(p.Config, selection, m.Emit) })
	if err != nil {
		return nil, err
	}
	return suitesOf(loaded.suites), nil
}

// selected is the tests of one run.
type selected struct {
	suites []loadedSuite
	shard  event.Shard
}

// load fails if no test is selected: a wrong path or pattern must not pass for success.
func (r registry) load(settings *config.Config, selection Selection, emit event.Sink) (selected, error) {
	entries, err := selection.entries(settings)
	if err != nil {
		return selected{}, err
	}
	picker := newPicker(selection.Pick, &selection.Chainsaw)
	var formats []suite.Format
	for _, factory := range r.formats {
		formats = append(formats, factory(selection))
	}
	loaded, err := loadEntries(formats, settings, picker.suites(entries))
	if err != nil {
		return selected{}, err
	}
	if err := picker.narrow(loaded); err != nil {
		return selected{}, err
	}
	if len(loaded) == 0 {
		return selected{}, input.Errorf(input.Position{File: settings.File}, `no tests found: "tests" is empty`)
	}
	suites := suitesOf(loaded)
	shard, err := selection.applyShard(suites)
	if err != nil {
		return selected{}, err
	}
	if selection.RerunFailed {
		selection.keepFailed(suites, emit)
	}
	if selection.part.Count > 0 {
		// The whole run has been reviewed.
		selection.part.Apply(suites, selection.history.Times)
		return selected{suites: loaded}, nil
	}
	if shard.Count > 0 {
		shard.Code = watch.CodeFingerprint(watch.SourceScope(settings))
	}
	return selected{suites: loaded, shard: shard}, review(formats, suites, emit)
}

// keepFailed keeps all if none has failed, since a run of no tests would pass.
func (s Selection) keepFailed(suites []suite.Suite, emit event.Sink) {
	if !anyTest(suites, s.history.hasFailed) {
		emit(event.Note{Text: "none of these tests failed when it last ran here, so all of them run"})
		return
	}
	narrow(suites, s.history.hasFailed)
}

// testFilter chooses among the tests of several suites.
type testFilter func(suite.Suite, suite.Test) bool

func narrow(suites []suite.Suite, keep testFilter) {
	for _, s := range suites {
		tests := s.Tests()
		s.Narrow(func(i int) bool { return keep(s, tests[i]) })
	}
}

func anyTest(suites []suite.Suite, matches testFilter) bool {
	return slices.ContainsFunc(suites, func(s suite.Suite) bool {
		return slices.ContainsFunc(s.Tests(), func(test suite.Test) bool { return matches(s, test) })
	})
}

// entries returns one for each of TestDirs, and then the project's that are selected.
func (s Selection) entries(settings *config.Config) ([]config.Suite, error) {
	var entries []config.Suite
	for _, dir := range s.TestDirs {
		path, err := config.Resolve(dir)
		if err != nil {
			return nil, err
		}
		entries = append(entries, config.Suite{Name: filepath.Clean(dir), Chainsaw: path})
	}
	selectsAll := len(s.TestDirs) == 0 && len(s.Suites) == 0
	var names []string
	for _, entry := range settings.Tests {
		names = append(names, entry.Name)
		if selectsAll || slices.Contains(s.Suites, entry.Name) {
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

// loadEntries goes on after a mistake, so that the user sees those of all suites at once.
func loadEntries(formats []suite.Format, settings *config.Config, entries []config.Suite) ([]loadedSuite, error) {
	var loaded []loadedSuite
	var errs []error
	for _, entry := range entries {
		s, err := loadEntry(formats, settings, entry)
		if err != nil {
			errs = append(errs, err)
			continue
		}
		loaded = append(loaded, loadedSuite{Suite: s, entry: entry})
	}
	return loaded, errors.Join(errs...)
}

func loadEntry(formats []suite.Format, settings *config.Config, entry config.Suite) (suite.Suite, error) {
	for _, format := range formats {
		if format.Handles(entry) {
			return format.Load(settings, entry)
		}
	}
	return nil, input.Errorf(entry.At, "the suite %q is of no format that seatrial knows", entry.Name)
}

// applyShard fails if there is no test before it narrows the suites, or none after.
func (s Selection) applyShard(suites []suite.Suite) (event.Shard, error) {
	if !hasTests(suites) {
		return event.Shard{}, input.Errorf(input.Position{},
			"no tests found: the selector and patterns leave none; `seatrial test --list` shows the names")
	}
	var times suite.Times
	if s.ShardTimes != nil {
		times = s.ShardTimes.Times
	}
	shard := event.Shard{Index: s.Shard.Index, Count: s.Shard.Count, Division: s.Shard.Apply(suites, times)}
	if !hasTests(suites) {
		return shard, input.Errorf(input.Position{},
			"no tests found in shard %d of %d; there are more shards than tests", shard.Index, shard.Count)
	}
	return shard, nil
}

func review(formats []suite.Format, suites []suite.Suite, emit event.Sink) error {
	for _, format := range formats {
		if reviewer, ok := format.(suite.Reviewer); ok {
			if err := reviewer.Review(suites, emit); err != nil {
				return err
			}
		}
	}
	return nil
}

func suitesOf(loaded []loadedSuite) []suite.Suite {
	var suites []suite.Suite
	for _, s := range loaded {
		suites = append(suites, s.Suite)
	}
	return suites
}

func hasTests(suites []suite.Suite) bool {
	return slices.ContainsFunc(suites, func(s suite.Suite) bool { return len(s.Tests()) > 0 })
}
