// Package chainsaw runs tests in Chainsaw's format. Matching and templating are
// Chainsaw's own; the executor is ours, and waits on watches.
package chainsaw

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	"github.com/seatrial/seatrial/internal/project/config"
	"github.com/seatrial/seatrial/internal/project/input"
	"github.com/seatrial/seatrial/internal/suite"
	"github.com/seatrial/seatrial/internal/suite/chainsaw/spec"
)

// Suite is the tests under one folder.
type Suite struct {
	entry         config.Suite
	configuration spec.Configuration
	configFile    string
	values        map[string]any
	cases         []testCase
	// loadWarnings are those that belong to no test.
	loadWarnings []error
	warnings     *warningLog
	// found is how many tests there were before any was filtered out.
	found int
}

// testCase is a test, or one of its scenarios.
type testCase struct {
	*spec.Test
	listed suite.Test
	// id and scenarioID count from 1. The second is 0 without scenarios.
	id, scenarioID int
	scenario       spec.Scenario
}

// Flags is what the command line says about every Chainsaw suite.
type Flags struct {
	// Config is a file to read in place of each suite's own.
	Config    string
	Overrides spec.Configuration
	Values    Values
	Labels    labels.Selector
	// Keep, if set, is asked about every test. Those that it refuses are left out.
	Keep func(suite.Test) bool
	// Ignore, if set, says which of the errors in loading the suite's files do not matter to this run.
	Ignore func(error) bool
	// AllWarnings lifts the limit on warnings about the tests' files.
	AllWarnings bool
}

var _ suite.Suite = (*Suite)(nil)

// Load reads and validates a suite's configuration, values and tests.
func Load(project *config.Config, settings config.Suite, flags Flags) (*Suite, error) {
	s := &Suite{entry: settings, warnings: &warningLog{}}
	if err := s.configure(project, flags); err != nil {
		return nil, err
	}
	s.loadWarnings = slices.Concat(s.configuration.Warnings, flags.Values.Warnings)
	warn := func(err error) { s.loadWarnings = append(s.loadWarnings, err) }
	values, err := flags.Values.over(settings.Values, warn)
	if err != nil {
		return nil, err
	}
	s.values = values

	// Go on after an error, to report the mistakes in all files at once.
	tests, err := spec.Load(settings, s.configuration, warn)
	s.loadWarnings = slices.DeleteFunc(s.loadWarnings, func(warning error) bool { return isIrrelevantStray(warning, project, flags) })
	loadErrors := input.Split(err)
	if flags.Ignore != nil {
		loadErrors = slices.DeleteFunc(loadErrors, flags.Ignore)
	}
	s.found = len(tests)
	cases := casesOf(settings.Chainsaw, tests)
	if flags.Keep != nil {
		cases = slices.DeleteFunc(cases, func(c testCase) bool { return !flags.Keep(c.listed) })
	}
	s.cases = s.selectCases(cases, flags.Labels)
	for _, c := range s.casesToRun() {
		loadErrors = append(loadErrors, c.LoadErrors...)
	}
	loadErrors = append(loadErrors, input.Split(refuseKUTTL(s.casesToRun()))...)
	if len(loadErrors) > 0 {
		return nil, errors.Join(distinct(loadErrors)...)
	}
	return s, nil
}

// selectCases applies the suite's own selector, the one from the command line and the name patterns.
func (s *Suite) selectCases(all []testCase, selector labels.Selector) []testCase {
	filter := suite.Filter{Labels: selector, Include: s.configuration.Include, Exclude: s.configuration.Exclude}
	own := labels.NewSelector().Add(s.entry.Selector...)
	var selected []testCase
	for _, c := range all {
		if !own.Matches(labels.Set(c.Labels)) || !filter.Selects(c.Labels, s.namesOf(c)...) {
			continue
		}
		c.listed.WithPrevious = len(selected) > 0 && selected[len(selected)-1].Test == c.Test
		selected = append(selected, c)
	}
	return selected
}

// distinct drops repeats, since many tests may share one faulty template or manifest.
func distinct(errs []error) []error {
	seen := map[string]bool{}
	return slices.DeleteFunc(errs, func(err error) bool {
		repeated := seen[err.Error()]
		seen[err.Error()] = true
		return repeated
	})
}

// namesOf returns what patterns are matched against, Chainsaw's name first.
func (s *Suite) namesOf(c testCase) []string {
	names := []string{c.Name, c.listed.Name}
	if !*s.configuration.FullName {
		return names
	}
	working, _ := config.Resolve(".")
	folder, _ := filepath.Rel(working, c.Dir)
	return append([]string{fmt.Sprintf("%s[%s]", folder, c.Name)}, names...)
}

// casesOf returns a case for each test or scenario. Tests with the same name get
// their folder appended, or a number if they share that too.
func casesOf(root string, tests []spec.Test) []testCase {
	nameUsedElsewhere := func(test spec.Test) bool {
		return slices.ContainsFunc(tests, func(other spec.Test) bool { return other.Name == test.Name && other.Dir != test.Dir })
	}
	var cases []testCase
	taken := map[string]bool{}
	add := func(c testCase, name string) {
		c.listed = suite.Test{Name: name, OwnName: c.Name, File: input.Display(c.At.File), Line: c.At.Line, Skipped: c.Skip}
		for n := 2; taken[c.listed.Name]; n++ {
			c.listed.Name = fmt.Sprintf("%s #%d", name, n)
		}
		taken[c.listed.Name] = true
		cases = append(cases, c)
	}
	for i, test := range tests {
		name := test.Name
		folder, err := filepath.Rel(root, test.Dir)
		if err == nil && folder != "." && filepath.IsLocal(folder) && nameUsedElsewhere(test) {
			name = fmt.Sprintf("%s (%s)", name, folder)
		}
		for j, scenario := range test.Scenarios {
			add(testCase{Test: &tests[i], id: i + 1, scenarioID: j + 1, scenario: scenario}, fmt.Sprintf("%s [%s]", name, scenario.Name))
		}
		if len(test.Scenarios) == 0 {
			add(testCase{Test: &tests[i], id: i + 1}, name)
		}
	}
	return cases
}

// Name returns the suite's name.
func (s *Suite) Name() string { return s.entry.Name }

// Tests lists the tests and scenarios in the order of their files.
func (s *Suite) Tests() []suite.Test {
	listed := make([]suite.Test, len(s.cases))
	for i, c := range s.cases {
		listed[i] = c.listed
		listed[i].Concurrent, listed[i].SelfContained = c.Concurrent, s.isSelfContained(c.Test)
	}
	return listed
}

// isSelfContained is false for a patch too, since no clean-up undoes that and its object may be a component's.
func (s *Suite) isSelfContained(test *spec.Test) bool {
	if s.configuration.Namespace.Name != "" || test.Namespace.Name != "" || ptr.Deref(s.configuration.SkipDelete, false) {
		return false
	}
	mayLeave := func(operation spec.Operation) bool {
		lasting := []spec.Verb{spec.Script, spec.Command, spec.Patch, spec.Update}
		return ptr.Deref(operation.SkipDelete, false) || slices.Contains(lasting, operation.Verb)
	}
	return !ptr.Deref(test.SkipDelete, false) && !slices.ContainsFunc(test.Steps, func(step spec.Step) bool {
		return ptr.Deref(step.SkipDelete, false) || slices.ContainsFunc(slices.Concat(step.Try, step.Finally, step.Cleanup), mayLeave)
	})
}

// Narrow drops the tests that keep refuses.
func (s *Suite) Narrow(keep func(index int) bool) {
	var kept []testCase
	for i, c := range s.cases {
		if keep(i) {
			kept = append(kept, c)
		}
	}
	s.cases = kept
}
