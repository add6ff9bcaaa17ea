package command

import (
	"cmp"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/suite"
)

var (
	buildHeader = regexp.MustCompile(`^# \[?([^\s\]]+)\]?(?: \[\S+\])?$`)
	buildError  = regexp.MustCompile(`^(\S+:\d+|\t|vet: |pattern |stat |package |no |found )`)
	// timedOutTest is the first test that the panic of -timeout lists.
	timedOutTest = regexp.MustCompile(`(?m)^panic: test timed out after .*\n\s*running tests:\n\s*(\S+) \(`)
	// latePass is a test binary's PASS after output that had no newline.
	latePass = regexp.MustCompile(`PASS\n(coverage: .*\n)?$`)
	goPanic  = regexp.MustCompile(`(?m)^(panic|fatal error): `)
)

// textReader gathers the cases in the plain output of `go test`, with or without -v, of a test binary, and of `ginkgo`.
type textReader struct {
	places places
	// marks starts with one that holds the text before any real mark.
	marks []*mark
	// builds has the compiler's output by import path, and building is the package whose errors are being printed.
	builds   map[string]string
	building string
}

func newTextReader(places places) *textReader {
	return &textReader{places: places, marks: []*mark{{}}, builds: map[string]string{}}
}

func (r *textReader) read(line string) {
	line = withoutEscapes(line)
	if m, isMark := parseMark(line); isMark {
		r.marks, r.building = append(r.marks, m), ""
		return
	}
	_, _ = io.WriteString(&r.marks[len(r.marks)-1].after, line+"\n")
	if header := buildHeader.FindStringSubmatch(line); header != nil {
		r.building = strings.TrimSuffix(header[1], "_test")
	} else if r.building != "" && buildError.MatchString(line) {
		r.builds[r.building] += line + "\n"
	} else {
		r.building = ""
	}
}

// goRun is the output for one package, or for one call of a tool that does not name packages.
type goRun struct {
	marks []*mark
	// end is the line that gives the verdict. The last run has an empty one.
	end *mark
}

func splitRuns(marks []*mark) []goRun {
	runs := []goRun{{end: &mark{}}}
	for _, m := range marks {
		last := &runs[len(runs)-1]
		if m.kind != packageResult && m.kind != ginkgoResult && m.kind != gotestsumResult {
			last.marks = append(last.marks, m)
			continue
		}
		last.end = m
		next := &mark{}
		_, _ = io.WriteString(&next.after, m.after.String())
		runs = append(runs, goRun{marks: []*mark{next}, end: &mark{}})
	}
	return runs
}

func (run goRun) has(kind markKind, word string) bool {
	return slices.ContainsFunc(run.marks, func(m *mark) bool { return m.is(kind, word) })
}

// binaryPassed reports whether the last test binary of the run said PASS.
func (run goRun) binaryPassed() bool {
	for _, m := range slices.Backward(run.marks) {
		if run.end.word == "ok" && latePass.MatchString(m.after.String()) {
			return true
		}
		if m.kind == binaryResult {
			return m.word == "PASS"
		}
	}
	return false
}

// results returns the tests. It includes a package, as a case of the same name, if it
// failed without a failed test or passed without naming its tests.
func (r *textReader) results(marks []*mark, interrupted bool) []event.Result {
	runs := splitRuns(marks)
	// A test that runs without -v has no frames, so it may have printed any run before its own PASS.
	lastUnframed := -1
	for i, run := range runs {
		if run.binaryPassed() && !run.has(testFrame, "RUN") {
			lastUnframed = i
		}
	}
	var results []event.Result
	for i, run := range runs {
		if run.end.kind != gotestsumResult && (i >= lastUnframed || r.isOwn(run)) {
			results = append(results, r.runResults(run, interrupted)...)
		}
	}
	return results
}

// isOwn reports whether a run is of the project's own tests.
func (r *textReader) isOwn(run goRun) bool {
	if run.end.kind == ginkgoResult {
		return true
	}
	p, found := r.places.packages.Lookup(run.end.name)
	if !run.has(testResult, "FAIL") {
		return found || run.end.word != "FAIL" || strings.HasSuffix(run.end.line, " failed]") && !run.has(binaryResult, "FAIL")
	}
	return found && slices.ContainsFunc(run.marks, func(m *mark) bool { return m.is(testResult, "FAIL") && p.Declares(m.name) })
}

func (r *textReader) runResults(run goRun, interrupted bool) []event.Result {
	tests := textRun{goTestReader: newGoTestReader(r.places), class: run.end.name, loose: &suite.Tail{}}
	passed := run.binaryPassed() && run.end.word != "FAIL" && run.end.word != "Failed"
	for _, m := range run.marks {
		// Several test binaries may share a run, unless the go command ends it.
		if passed && m.is(testResult, "FAIL") && (run.end.kind != plainText || r.places.packageOf(m.name) == "") {
			tests.dismiss(m)
		} else {
			tests.follow(m)
		}
	}
	loose := tests.loose.String()
	switch {
	case run.end.word == "FAIL", run.end.word == "Failed", run.end.kind == plainText && !passed && printedCrash(loose):
		if strings.HasSuffix(run.end.line, " failed]") {
			loose = cmp.Or(r.builds[run.end.name], strings.Join(slices.Sorted(maps.Values(r.builds)), ""), loose) + run.end.line
		}
		tests.fail(loose, run.end.seconds)
	case passed, run.end.word == "ok", run.end.word == "Passed":
		tests.record(goTestEvent{Action: "pass", Package: tests.class})
	}
	results := tests.results(interrupted)
	if len(results) == 0 && run.end.word == "ok" && !strings.Contains(run.end.line, "[no tests to run]") {
		return []event.Result{{Class: tests.class, Name: tests.class, Verdict: event.Passed, Elapsed: duration(run.end.seconds)}}
	}
	return results
}

// printedCrash reports whether output that no tool has summed up shows that tests failed.
func printedCrash(text string) bool {
	return timedOutTest.MatchString(text) || ginkgoFailed.MatchString(text)
}

// textRun turns the marks of one run into the events that `go test -json` would have written.
type textRun struct {
	*goTestReader
	class string
	// loose is the text that belongs to no test so far.
	loose *suite.Tail
}

func (t *textRun) send(action, test, output string) {
	t.record(goTestEvent{Action: action, Package: t.class, Test: test, Output: output})
}

func (t *textRun) follow(m *mark) {
	text := m.after.String()
	switch m.kind {
	case testFrame:
		if m.word == "RUN" {
			t.send("run", m.name, "")
		}
		t.send("output", m.name, text)
	case testResult:
		own, rest := splitOwnText(text)
		if t.running[caseKey{t.class, m.name}] == nil {
			t.send("run", m.name, "")
			if m.isTopLevel() {
				t.running[caseKey{t.class, m.name}].printed, t.loose = t.loose.String(), &suite.Tail{}
			}
		}
		t.send("output", m.name, own)
		t.record(goTestEvent{Action: strings.ToLower(m.word), Package: t.class, Test: m.name, Elapsed: m.seconds})
		_, _ = io.WriteString(t.loose, rest)
	default:
		_, _ = io.WriteString(t.loose, text)
	}
}

// dismiss forgets a test whose failure was only quoted.
func (t *textRun) dismiss(m *mark) {
	t.cases = slices.DeleteFunc(t.cases, func(c *goCase) bool { return c.Name == m.name && c.Verdict == "" })
}

// fail ends the package. If it timed out without -v, the test that was running is still named.
func (t *textRun) fail(output string, seconds float64) {
	if test := timedOutTest.FindStringSubmatch(output); test != nil {
		t.send("run", test[1], output)
	}
	t.record(goTestEvent{Action: "fail", Package: t.class, Output: output, Elapsed: seconds})
}

// splitOwnText returns what a test logged beneath its result, with any panic, and then what later tests printed.
func splitOwnText(text string) (own, rest string) {
	length := 0
	for line := range strings.Lines(text) {
		if goPanic.MatchString(line) && strings.Contains(line, "[recovered") {
			return text, ""
		}
		if !strings.HasPrefix(line, "    ") {
			break
		}
		length += len(line)
	}
	return text[:length], text[length:]
}
