package command

import (
	"cmp"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/project/input"
	"github.com/seatrial/seatrial/internal/suite"
)

const shownFailureLines = 30

var (
	goFraming  = regexp.MustCompile(`^\s*(=== [A-Z]+ |--- (PASS|FAIL|SKIP): )`)
	goLocation = regexp.MustCompile(`(?m)^\s*([\w.-]+\.go):(\d+): `)
)

// goTestEvent is a line of `go test -json`.
type goTestEvent struct {
	Time                  time.Time
	Action, Package, Test string
	Output                string
	// ImportPath is set on a build's output, and FailedBuild refers to it.
	ImportPath, FailedBuild string
	Elapsed                 float64
}

// goTestReader gathers the cases among a command's lines.
type goTestReader struct {
	dir   string
	cases []*goCase
	// running has the unfinished cases. A package is a case with no name.
	running map[caseKey]*goCase
	// builds has the compiler's output, by import path.
	builds map[string]string
}

// caseKey identifies a case by its package or class, and its name.
type caseKey struct{ class, name string }

var goVerdicts = map[string]event.Verdict{"pass": event.Passed, "bench": event.Passed, "fail": event.Failed, "skip": event.Skipped}

type goCase struct {
	event.Result
	output suite.Tail
}

// read returns the line as `go test -v` would have written it, if at all.
func (r *goTestReader) read(line string) (text string, shown bool) {
	e, isEvent := parseGoTestEvent(line)
	if !isEvent {
		return line, true
	}
	if r.running == nil {
		r.running = map[caseKey]*goCase{}
		r.builds = map[string]string{}
	}
	if e.ImportPath != "" {
		r.builds[e.ImportPath] += e.Output
	} else {
		r.record(e)
	}
	return strings.TrimSuffix(e.Output, "\n"), e.Output != ""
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
		_, _ = io.WriteString(&c.output, r.builds[e.FailedBuild]+e.Output)
	}
	if verdict == "" {
		return
	}
	c.Verdict = verdict
	c.Elapsed = time.Duration(e.Elapsed * float64(time.Second))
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
	result.Output = c.output.String()
	message := lastLines(result.Output)
	switch {
	case c.Verdict == event.Skipped:
		result.SkipReason = goLocation.ReplaceAllString(message, "")
	case c.Verdict == "" && interrupted:
		result.Verdict = event.Skipped
		result.SkipReason = suite.Interrupted
	case c.Verdict == "":
		result.Verdict = event.Failed
		result.Failures = []event.Failure{{Message: strings.TrimSpace("the test did not finish\n" + message)}}
	case c.Verdict == event.Failed:
		failure := event.Failure{Message: cmp.Or(message, "the test failed, and did not say why")}
		failure.File, failure.Line = r.location(c.Class, message)
		result.File = failure.File
		result.Failures = []event.Failure{failure}
	}
	return result
}

func (r *goTestReader) subtestFailed(parent *goCase) bool {
	return slices.ContainsFunc(r.cases, func(c *goCase) bool {
		return c.Verdict == event.Failed && c.Class == parent.Class && strings.HasPrefix(c.Name, parent.Name+"/")
	})
}

// location finds the file of a test's last message. `go test` prints the file's name
// without its folder, so each suffix of the import path is tried.
func (r *goTestReader) location(importPath, output string) (file string, line int) {
	locations := goLocation.FindAllStringSubmatch(output, -1)
	if len(locations) == 0 {
		return "", 0
	}
	last := locations[len(locations)-1]
	line, _ = strconv.Atoi(last[2])
	folders := strings.Split(importPath, "/")
	for i := range len(folders) + 1 {
		candidate := filepath.Join(r.dir, filepath.Join(folders[i:]...), last[1])
		if _, err := os.Stat(candidate); err == nil {
			return input.Display(candidate), line
		}
	}
	return "", 0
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
