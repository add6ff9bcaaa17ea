package command

import (
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/seatrial/seatrial/internal/suite"
)

// markKind is a sort of line with which a test tool structures its plain output.
type markKind int

const (
	plainText markKind = iota
	// testFrame is "=== RUN", "=== PAUSE", "=== CONT" or "=== NAME".
	testFrame
	// testResult is "--- PASS", "--- FAIL" or "--- SKIP".
	testResult
	// binaryResult is the "PASS" or "FAIL" with which a test binary ends.
	binaryResult
	// packageResult is the go command's line for a package.
	packageResult
	ginkgoResult
	gotestsumResult
	pytestStart
	pytestResult
)

// markPatterns may have the groups that are named as mark's fields.
var markPatterns = []struct {
	kind    markKind
	pattern *regexp.Regexp
}{
	{testFrame, regexp.MustCompile(`^=== (?P<word>RUN|PAUSE|CONT|NAME) +(?P<name>\S+)$`)},
	{testResult, regexp.MustCompile(`^(?P<before>.*?)--- (?P<word>PASS|FAIL|SKIP): (?P<name>\S+) \((?P<seconds>\d+\.\d+)s\)$`)},
	{binaryResult, regexp.MustCompile(`^(?P<word>PASS|FAIL)$`)},
	{packageResult, regexp.MustCompile(`^(?P<word>ok|FAIL|\?) *\t(?P<name>\S+)(?:\t(?P<seconds>\d+\.\d+)s|\t\(cached\)|\s\[.+\])`)},
	{ginkgoResult, regexp.MustCompile(`^Test Suite (?P<word>Passed|Failed)$`)},
	{gotestsumResult, regexp.MustCompile(`^DONE (?:\d+ runs, )?\d+ tests?(?:, \d+ \w+)* in \S+$`)},
	{pytestStart, regexp.MustCompile(`^=+ test session starts =+$`)},
	{pytestResult, regexp.MustCompile(`^(?:=+ )?(?:no tests ran|\d+ [a-z ]+(?:, \d+ [a-z ]+)*) in \d+\.\d\ds(?: \(\S+\))?(?: =+)?$`)},
}

// escapeSequence is a terminal's code for a colour or a move of the cursor.
var escapeSequence = regexp.MustCompile(`\x1b\[[0-9;?]*[A-Za-z]`)

func withoutEscapes(text string) string {
	if !strings.Contains(text, "\x1b") {
		return text
	}
	return escapeSequence.ReplaceAllString(text, "")
}

// mark is a line that looks like structure, with the text that follows it.
type mark struct {
	kind markKind
	line string
	// before is what precedes a test's result on its line: indentation, or output that had no newline.
	before     string
	word, name string
	seconds    float64
	after      suite.Tail
}

func parseMark(line string) (*mark, bool) {
	for _, candidate := range markPatterns {
		if candidate.kind == testResult && !strings.Contains(line, "--- ") {
			continue // Its pattern alone would scan every long line.
		}
		groups := candidate.pattern.FindStringSubmatch(line)
		if groups == nil {
			continue
		}
		group := func(name string) string {
			if i := candidate.pattern.SubexpIndex(name); i >= 0 {
				return groups[i]
			}
			return ""
		}
		m := &mark{kind: candidate.kind, line: line, before: group("before"), word: group("word"), name: group("name")}
		m.seconds, _ = strconv.ParseFloat(group("seconds"), 64)
		return m, true
	}
	return nil, false
}

func (m *mark) is(kind markKind, word string) bool { return m.kind == kind && m.word == word }

// isTopLevel reports whether the mark's test is no subtest.
func (m *mark) isTopLevel() bool { return !strings.Contains(m.name, "/") }

// withoutQuotes turns the marks that a test printed into that test's text. It must be
// called once all output is there, since only a test's own result shows that it did not crash.
func withoutQuotes(marks []*mark) []*mark {
	var kept []*mark
	state := frames{open: map[string]bool{}, speaking: map[string]bool{}}
	for i, m := range marks {
		if i > 0 && state.isQuote(m, marks[i+1:]) {
			_, _ = io.WriteString(&kept[len(kept)-1].after, m.line+"\n"+m.after.String())
			continue
		}
		state.follow(m, marks[i+1:])
		kept = append(kept, m)
	}
	return kept
}

// frames knows which tests may have printed a line.
type frames struct {
	// open has the Go tests that have begun and have no result yet.
	open map[string]bool
	// speaking has the top-level tests among them that are not paused, and whose result is still to come.
	speaking map[string]bool
	// failed is the last top-level test that failed.
	failed string
	// pytest counts the sessions that have begun and not ended.
	pytest int
}

func (f *frames) isQuote(m *mark, rest []*mark) bool {
	switch {
	case f.pytest > 0:
		return f.isInPytest(m)
	case m.kind == testResult:
		return !f.isResult(m, rest)
	case len(f.speaking) == 0:
		return false
	case m.is(testFrame, "RUN"):
		parent, _, isSubtest := strings.Cut(m.name, "/")
		return !isSubtest || !f.open[parent]
	}
	return m.kind != testFrame || !f.open[m.name]
}

// isInPytest is false for the line that ends the outermost session.
func (f *frames) isInPytest(m *mark) bool {
	switch m.kind {
	case pytestStart:
		f.pytest++
	case pytestResult:
		f.pytest--
	}
	return f.pytest > 0
}

func (f *frames) isResult(m *mark, rest []*mark) bool {
	isLogged := strings.HasPrefix(m.before, " ") && (m.isTopLevel() || strings.TrimSpace(m.before) != "")
	switch {
	case isLogged:
		return false
	case f.open[m.name]:
		// Of two results in one run, the test printed the first itself.
		return !endsLater(m.name, rest, binaryResult, packageResult)
	case len(f.speaking) > 0 || strings.TrimSpace(m.before) != "" && !m.isTopLevel():
		return false
	}
	// Without -v there are no frames, and a subtest's failure follows its parent's.
	return m.isTopLevel() || m.word == "FAIL" && strings.HasPrefix(m.name, f.failed+"/")
}

func (f *frames) follow(m *mark, rest []*mark) {
	switch {
	case m.is(testFrame, "RUN"), m.is(testFrame, "CONT"):
		f.open[m.name] = true
		if m.isTopLevel() && endsLater(m.name, rest) {
			f.speaking[m.name] = true
		}
	case m.is(testFrame, "PAUSE"):
		delete(f.speaking, m.name)
	case m.kind == testResult:
		delete(f.open, m.name)
		delete(f.speaking, m.name)
		if m.word == "FAIL" && m.isTopLevel() {
			f.failed = m.name
		}
	case m.kind == packageResult:
		clear(f.open)
	case m.kind == pytestStart && slices.ContainsFunc(rest, func(later *mark) bool { return later.kind == pytestResult }):
		f.pytest = 1
	}
}

// endsLater reports whether a test gets a result before it begins again, and before any mark of the given kinds.
func endsLater(name string, rest []*mark, before ...markKind) bool {
	for _, m := range rest {
		switch {
		case slices.Contains(before, m.kind), m.name == name && m.is(testFrame, "RUN"):
			return false
		case m.name == name && m.kind == testResult && (!m.isTopLevel() || !strings.HasPrefix(m.before, " ")):
			return m.isTopLevel() || strings.TrimSpace(m.before) == ""
		}
	}
	return false
}
