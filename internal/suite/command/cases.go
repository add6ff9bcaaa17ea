package command

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/suite"
)

var (
	retryWord = regexp.MustCompile(`\|\||\b(until|break|retry|rerun)\b`)
	giveUp    = regexp.MustCompile(`\|\|\s*(:|(true|false|exit|echo)\b)`)
	// pipesTests matches a command in which a pipe hides the exit status of what runs the tests.
	pipesTests = regexp.MustCompile(`\b(go test|ginkgo|gotestsum|pytest|make)\b[^|;\n]*\|[^|]|\|&? *tee\b`)
)

// caseKey identifies a case by its package or class, and its name.
type caseKey struct{ class, name string }

func keyOf(result event.Result) caseKey { return caseKey{class: result.Class, name: result.Name} }

// isPackage reports whether a case stands for all tests of a Go package.
func isPackage(result event.Result) bool { return result.Name == result.Class }

// mergeCases joins the cases from the output, the agents and the reports, which may overlap. No failure is lost that way.
func mergeCases(output printed, specs *specList, reported []event.Result, places places, interrupted bool) []event.Result {
	fromText := output.fromText
	if len(reported) > 0 {
		// Text says the same less exactly, and with names of its own. It only counts
		// if the reports miss that anything failed, or to complete what an agent saw.
		missed := !event.AnyFailed(reported)
		fromText = slices.DeleteFunc(fromText, func(r event.Result) bool {
			return r.Verdict != event.Failed || !missed && !specs.covers(r.Class)
		})
	}
	cases := specs.replaceGoTests(slices.Concat(output.fromJSON, fromText), places, interrupted)
	known, failed := map[caseKey]bool{}, map[caseKey]bool{}
	for _, result := range slices.Concat(output.fromJSON, cases) {
		known[keyOf(result)] = true
		failed[keyOf(result)] = failed[keyOf(result)] || result.Verdict == event.Failed
	}
	specNames, anyFailed := specs.junitNames(), event.AnyFailed(cases)
	for _, result := range cases {
		specNames[result.Name] = specNames[result.Name] || ginkgoSuiteNode.MatchString(result.Name)
	}
	for _, result := range reported {
		isKnown := known[keyOf(result)] && (result.Verdict != event.Failed || failed[keyOf(result)])
		isSpec := specNames[result.Name] && (result.Verdict != event.Failed || anyFailed)
		if !isKnown && !isSpec {
			cases = append(cases, result)
		}
	}
	return cases
}

// retries reports whether a command may run its tests again after a failure. Output alone
// cannot tell that from a command that runs the same tests with two settings.
func retries(command string) bool { return retryWord.MatchString(giveUp.ReplaceAllString(command, "")) }

// withoutRetried drops each failure of a test that passed when it ran again, and returns those tests' names.
func withoutRetried(cases []event.Result) (kept []event.Result, flaky []string) {
	passedLater := map[caseKey]bool{}
	for _, result := range slices.Backward(cases) {
		wholePackage := caseKey{class: result.Class, name: result.Class}
		if result.Verdict == event.Failed && (passedLater[keyOf(result)] || passedLater[wholePackage]) {
			flaky = append(flaky, result.Name)
			continue
		}
		passedLater[keyOf(result)] = passedLater[keyOf(result)] || result.Verdict == event.Passed
		kept = append(kept, result)
	}
	slices.Reverse(kept)
	slices.Sort(flaky)
	return kept, slices.Compact(flaky)
}

// anyRan reports whether a test passed or failed. One whose subtests were all skipped has not.
func anyRan(cases []event.Result) bool {
	parents := map[caseKey]bool{}
	for _, result := range cases {
		if slash := strings.LastIndexByte(result.Name, '/'); slash >= 0 {
			parents[caseKey{class: result.Class, name: result.Name[:slash]}] = true
		}
	}
	return slices.ContainsFunc(cases, func(r event.Result) bool {
		return r.Verdict == event.Failed || r.Verdict == event.Passed && !parents[keyOf(r)]
	})
}

// doubts returns the reasons why a command that passed may have shown less than it seems to.
func (s *Suite) doubts(output printed, cases []event.Result) []string {
	var doubts []string
	switch {
	case anyRan(cases):
	case len(cases) > 0:
		doubts = append(doubts, fmt.Sprintf("the suite %q skipped all of its tests", s.Name()))
	case output.foundNoTests:
		doubts = append(doubts, fmt.Sprintf("the suite %q ran no test; check its packages, build tags and filters", s.Name()))
	case !output.recognised && len(s.spec.Shell) == 0 && pipesTests.MatchString(s.spec.Run) && !strings.Contains(s.spec.Run, "pipefail"):
		doubts = append(doubts, fmt.Sprintf(
			`the suite %q showed no test's result, and its pipe hides a failure; add "shell: bash -eo pipefail -c"`, s.Name()))
	}
	if output.reran && len(cases) == 0 {
		doubts = append(doubts, fmt.Sprintf("tests of the suite %q failed at first, and passed when gotestsum ran them again", s.Name()))
	}
	if count := len(output.cached); count > 0 {
		packages := output.cached[0]
		if count > 1 {
			packages += fmt.Sprintf(" and %d more", count-1)
		}
		doubts = append(doubts, fmt.Sprintf(
			"go test reused an earlier result for %s, and did not run it on this cluster; add -count=1", packages))
	}
	return doubts
}

// completeCase fills in what another tool's report does not say of a case.
func completeCase(result *event.Result, whole event.Result, repeat int) {
	result.Suite = whole.Suite
	result.Name = suite.Repeated(cmp.Or(result.Name, whole.Suite), repeat)
	result.Streamed = true
	result.Class = cmp.Or(result.Class, whole.Suite)
	if result.Started.IsZero() {
		result.Started = whole.Started
	}
	for i := range result.Failures {
		failure := &result.Failures[i]
		failure.Elapsed = result.Elapsed
		if failure.File == "" {
			failure.File, failure.Line = whole.File, whole.Line
		}
	}
}
