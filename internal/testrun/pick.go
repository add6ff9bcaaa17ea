package testrun

import (
	"errors"
	"regexp"
	"slices"

	"github.com/seatrial/seatrial/internal/project/config"
	"github.com/seatrial/seatrial/internal/project/input"
	"github.com/seatrial/seatrial/internal/suite"
	"github.com/seatrial/seatrial/internal/suite/chainsaw"
)

// Pick chooses among the tests of a project's suites, which keep their settings. The zero Pick chooses all.
type Pick struct {
	// Names are alternatives. Each is matched against the names that --list shows, and those that tests give themselves.
	Names []*regexp.Regexp
	// Paths are folders and files of Chainsaw tests, as config.RealPath returns them.
	Paths []string
}

// picker applies a Pick to one loading of the suites, and remembers which paths have tests.
type picker struct {
	Pick
	hasTests map[string]bool
}

// newPicker also has Chainsaw suites pick as they load, so that they do not validate the tests that are left out.
func newPicker(pick Pick, flags *chainsaw.Flags) *picker {
	p := &picker{Pick: pick, hasTests: map[string]bool{}}
	flags.Keep = p.keeps
	flags.Ignore = p.isElsewhere
	return p
}

// suites leaves out those that have nothing at the paths, so that they are not even loaded.
func (p *picker) suites(entries []config.Suite) []config.Suite {
	if len(p.Paths) == 0 {
		return entries
	}
	return slices.DeleteFunc(entries, func(entry config.Suite) bool { return !slices.ContainsFunc(p.Paths, entry.Overlaps) })
}

// keeps reports whether a test is chosen.
func (p *picker) keeps(test suite.Test) bool {
	atPaths := len(p.Paths) == 0
	for _, path := range p.Paths {
		if config.Within(config.RealPath(test.File), path) {
			p.hasTests[path] = true
			atPaths = true
		}
	}
	return atPaths && p.matchesName(test)
}

func (p *picker) matchesName(test suite.Test) bool {
	return len(p.Names) == 0 || slices.ContainsFunc(p.Names, func(pattern *regexp.Regexp) bool {
		// A name that is pasted from --list may have brackets, which mean something else in a pattern.
		isPasted := pattern.String() == test.Name
		return isPasted || pattern.MatchString(test.Name) || test.OwnName != "" && pattern.MatchString(test.OwnName)
	})
}

// isElsewhere reports whether an error is about a file outside the paths. A test
// that is still being written must not keep those of another folder from running.
func (p *picker) isElsewhere(err error) bool {
	mistake, located := errors.AsType[*input.Error](err)
	if !located || len(p.Paths) == 0 {
		return false
	}
	file := config.RealPath(mistake.Position.File)
	return !slices.ContainsFunc(p.Paths, func(path string) bool { return config.Within(file, path) })
}

// narrow drops the tests that are not chosen. It fails for each path that has no test: a wrong path must not pass for success.
func (p *picker) narrow(loaded []loadedSuite) error {
	for _, s := range loaded {
		tests := s.Tests()
		s.Narrow(func(i int) bool { return p.keeps(tests[i]) })
	}
	var errs []error
	for _, path := range p.Paths {
		if !p.hasTests[path] {
			const problem = "no tests found in %s, among the selected suites; " +
				"`seatrial test --list` in the project's folder shows their files"
			errs = append(errs, input.Errorf(input.Position{}, problem, input.Display(path)))
		}
	}
	return errors.Join(errs...)
}
