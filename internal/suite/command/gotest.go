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
	goFraming = regexp.MustCompile(`^\s*(=== [A-Z]+ |--- (PASS|FAIL|SKIP): )`)
	goPlace   = regexp.MustCompile(`(?m)^\s*([\w.-]+\.go):(\d+): `)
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
	// open has the unfinished cases by package and test. A package is a case with no test.
	open   map[[2]string]*goCase
	builds map[string]string
}

type goCase struct {
	event.Result
	output suite.Tail
}

// read returns the line as `go test -v` would have written it, if at all.
func (r *goTestReader) read(line string) (text string, shown bool) {
	var e goTestEvent
	if !strings.HasPrefix(line, "{") || json.Unmarshal([]byte(line), &e) != nil || e.Action == "" || e.Package+e.ImportPath+e.Test == "" {
		return line, true
	}
	if r.open == nil {
		r.open, r.builds = map[[2]string]*goCase{}, map[string]string{}
	}
	if e.ImportPath != "" {
		r.builds[e.ImportPath] += e.Output
	} else {
		r.note(e)
	}
	return strings.TrimSuffix(e.Output, "\n"), e.Output != ""
}

func (r *goTestReader) note(e goTestEvent) {
	key := [2]string{e.Package, e.Test}
	verdict := map[string]event.Verdict{"pass": event.Passed, "bench": event.Passed, "fail": event.Failed, "skip": event.Skipped}[e.Action]
	c := r.open[key]
	if c == nil && e.Test != "" && e.Action != "run" && verdict == "" {
		return // It speaks of a test that has ended.
	}
	if c == nil {
		c = &goCase{Result: event.Result{Class: e.Package, Name: e.Test, Started: e.Time}}
		r.cases, r.open[key] = append(r.cases, c), c
	}
	if !goFraming.MatchString(e.Output) {
		_, _ = io.WriteString(&c.output, r.builds[e.FailedBuild]+e.Output)
	}
	if verdict == "" {
		return
	}
	c.Verdict, c.Elapsed = verdict, time.Duration(e.Elapsed*float64(time.Second))
	delete(r.open, key)
	// A benchmark that passes has no event for that.
	for other, unfinished := range r.open {
		if e.Test == "" && other[0] == e.Package && verdict == event.Passed {
			unfinished.Verdict = event.Passed
		}
	}
}

// results has a package only if it failed with no test to blame, as when it does not build.
func (r *goTestReader) results(interrupted bool) []event.Result {
	blamed := map[string]bool{}
	for _, c := range r.cases {
		blamed[c.Class] = blamed[c.Class] || c.Name != "" && (c.Verdict == event.Failed || c.Verdict == "")
	}
	var results []event.Result
	for _, c := range r.cases {
		if c.Name == "" && (c.Verdict != event.Failed || blamed[c.Class]) {
			continue
		}
		result := c.Result
		result.Name, result.Output = cmp.Or(c.Name, c.Class), c.output.String()
		said := lastLines(result.Output)
		switch {
		case c.Verdict == event.Skipped:
			result.SkipReason = goPlace.ReplaceAllString(said, "")
		case c.Verdict == "" && interrupted:
			result.Verdict, result.SkipReason = event.Skipped, suite.Interrupted
		case c.Verdict == "":
			result.Verdict, result.Failures = event.Failed, []event.Failure{{Message: strings.TrimSpace("the test did not finish\n" + said)}}
		case c.Verdict == event.Failed && said == "" && r.subtestFailed(c):
			continue
		case c.Verdict == event.Failed:
			failure := event.Failure{Message: cmp.Or(said, "the test failed, and did not say why")}
			failure.File, failure.Line = r.place(c.Class, said)
			result.File, result.Failures = failure.File, []event.Failure{failure}
		}
		results = append(results, result)
	}
	return results
}

func (r *goTestReader) subtestFailed(parent *goCase) bool {
	return slices.ContainsFunc(r.cases, func(c *goCase) bool {
		return c.Verdict == event.Failed && c.Class == parent.Class && strings.HasPrefix(c.Name, parent.Name+"/")
	})
}

// place finds the file of the last message, which names it without its folder.
func (r *goTestReader) place(importPath, said string) (file string, line int) {
	places := goPlace.FindAllStringSubmatch(said, -1)
	if len(places) == 0 {
		return "", 0
	}
	last := places[len(places)-1]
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
