package command

import (
	"cmp"
	"encoding/json"
	"io"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/suite"
)

const shownFailureLines = 30

var goFraming = regexp.MustCompile(`^\s*(=== [A-Z]+ |--- (PASS|FAIL|SKIP): ).*\n?$`)

// goTestEvent is a line of `go test -json`.
type goTestEvent struct {
	Time                  time.Time
	Action, Package, Test string
	Output                string
	// ImportPath is set on a build's output, and FailedBuild refers to it.
	ImportPath, FailedBuild string
	Elapsed                 float64
}

// goTestReader gathers the cases in the events of `go test -json`.
type goTestReader struct {
	places places
	cases  []*goCase
	// running has the unfinished cases. A package is a case with no name.
	running map[caseKey]*goCase
	// builds has the compiler's output, by import path.
	builds map[string]string
}

var goVerdicts = map[string]event.Verdict{"pass": event.Passed, "bench": event.Passed, "fail": event.Failed, "skip": event.Skipped}

type goCase struct {
	event.Result
	output suite.Tail
	// printed is the output before the test's result, if there are no frames to say whose it is.
	printed string
}

func newGoTestReader(places places) *goTestReader {
	return &goTestReader{places: places, running: map[caseKey]*goCase{}, builds: map[string]string{}}
}

func parseGoTestEvent(line string) (goTestEvent, bool) {
	if !strings.HasPrefix(line, "{") {
		return goTestEvent{}, false
	}
	var e goTestEvent
	if err := json.Unmarshal([]byte(line), &e); err != nil {
		return goTestEvent{}, false
	}
	hasSubject := e.Package != "" || e.ImportPath != "" || e.Test != ""
	return e, e.Action != "" && hasSubject
}

func (r *goTestReader) record(e goTestEvent) {
	if e.ImportPath != "" {
		r.builds[e.ImportPath] += e.Output
		return
	}
	key := caseKey{class: e.Package, name: e.Test}
	verdict := goVerdicts[e.Action]
	c := r.running[key]
	if c == nil && e.Test != "" && e.Action != "run" && verdict == "" {
		return // This is late output of a test that has ended.
	}
	if c == nil {
		c = &goCase{Result: event.Result{Class: e.Package, Name: e.Test, Started: e.Time}}
		r.cases = append(r.cases, c)
		r.running[key] = c
	}
	if !goFraming.MatchString(e.Output) {
		_, _ = io.WriteString(&c.output, e.Output)
	}
	if e.FailedBuild != "" {
		rest := c.output.String()
		c.output = suite.Tail{}
		_, _ = io.WriteString(&c.output, r.builds[e.FailedBuild]+rest)
	}
	if verdict == "" {
		return
	}
	c.Verdict = verdict
	c.Elapsed = duration(e.Elapsed)
	delete(r.running, key)
	if e.Test != "" || verdict != event.Passed {
		return
	}
	// A benchmark gets no event when it passes, so it passes with its package.
	for other, unfinished := range r.running {
		if other.class == e.Package {
			unfinished.Verdict = event.Passed
		}
	}
}

// results returns the tests. It includes a package only if that failed without a
// failed test, as when it does not build.
func (r *goTestReader) results(interrupted bool) []event.Result {
	hasFailedTest := map[string]bool{}
	for _, c := range r.cases {
		if c.Name != "" && (c.Verdict == event.Failed || c.Verdict == "") {
			hasFailedTest[c.Class] = true
		}
	}
	var results []event.Result
	for _, c := range r.cases {
		if c.Name == "" && (c.Verdict != event.Failed || hasFailedTest[c.Class]) {
			continue
		}
		if c.Verdict == event.Failed && lastLines(c.output.String()) == "" && r.subtestFailed(c) {
			continue // It would only repeat its subtest's failure.
		}
		results = append(results, r.result(c, interrupted))
	}
	return results
}

func (r *goTestReader) result(c *goCase, interrupted bool) event.Result {
	result := c.Result
	result.Name = cmp.Or(c.Name, c.Class)
	own := c.output.String()
	result.Output = c.printed + own
	if strings.TrimSpace(own) == "" {
		own = c.printed
	}
	message := failureText(own)
	switch {
	case c.Verdict == event.Skipped:
		result.SkipReason = goLocation.ReplaceAllString(message, "")
	case c.Verdict == "" && interrupted:
		result.Verdict = event.Skipped
		result.SkipReason = suite.Interrupted
	case c.Verdict != event.Passed:
		if c.Verdict == "" {
			message = joinLines("the test did not finish", message)
		}
		failure := event.Failure{Message: cmp.Or(message, "the test failed, and did not say why")}
		importPath := c.Class
		if importPath == "" {
			importPath = r.places.packageOf(c.Name)
		}
		failure.File, failure.Line = r.places.ofFailure(importPath, own)
		result.Verdict, result.File, result.Failures = event.Failed, failure.File, []event.Failure{failure}
	}
	return result
}

func (r *goTestReader) subtestFailed(parent *goCase) bool {
	return slices.ContainsFunc(r.cases, func(c *goCase) bool {
		return c.Verdict == event.Failed && c.Class == parent.Class && strings.HasPrefix(c.Name, parent.Name+"/")
	})
}

func duration(seconds float64) time.Duration {
	return max(0, time.Duration(seconds*float64(time.Second)))
}

// flagError matches what a test binary says of its flags, before a long usage text.
var flagError = regexp.MustCompile(`(?m)^(flag provided but not defined: -|flag needs an argument: -|invalid .*value .* for (flag )?-).*`)

// failureText returns an error about flags, the start of a panic, whose end is only the stacks
// of other goroutines, or else the end of the output.
func failureText(output string) string {
	if line := flagError.FindString(output); line != "" && strings.Contains(output, "-test.run") {
		return line
	}
	start := goPanic.FindStringIndex(output)
	if start == nil || goLocation.MatchString(output[start[0]:]) {
		return lastLines(output)
	}
	lines := strings.SplitAfter(output[start[0]:], "\n")
	return joinLines(lastLines(output[:start[0]]), strings.Join(lines[:min(len(lines), shownFailureLines/2)], ""))
}

// lastLines returns the end of a case's output, without `go test`'s indentation.
func lastLines(output string) string {
	lines := strings.Split(strings.TrimRight(output, "\n"), "\n")
	lines = lines[max(0, len(lines)-shownFailureLines):]
	for i, line := range lines {
		lines[i] = strings.TrimPrefix(line, "    ")
	}
	return strings.TrimSpace(strings.Join(lines, "\n"))
}
