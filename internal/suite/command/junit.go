package command

import (
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/seatrial/seatrial/internal/api/event"
)

var (
	// pythonLocation ends each frame of a traceback from pytest.
	pythonLocation = regexp.MustCompile(`(?m)^([^\s:]+\.py):(\d+): `)
	// ginkgoLocation follows the message of a spec's failure.
	ginkgoLocation = regexp.MustCompile(`(?m)^In \[[^\]]+\] at: (.+\.go):(\d+) `)
	junitStart     = regexp.MustCompile(`^(\s|<[!?][^>]*>)*<testsuites?\b`)
)

// errNotJUnit is the error for a file that does not even start as a report.
var errNotJUnit = errors.New("it does not start with <testsuites> or <testsuite>")

// junitGroup is a testsuites or a testsuite. Either may hold both.
type junitGroup struct {
	XMLName      xml.Name
	Name         string `xml:"name,attr"`
	FailureCount string `xml:"failures,attr"`
	ErrorCount   string `xml:"errors,attr"`
	// Children are all elements that no other field takes.
	Children []junitGroup  `xml:",any"`
	Cases    []junitCase   `xml:"testcase"`
	Failures []junitDetail `xml:"failure"`
	Errors   []junitDetail `xml:"error"`
}

type junitCase struct {
	Name     string        `xml:"name,attr"`
	Class    string        `xml:"classname,attr"`
	File     string        `xml:"file,attr"`
	Line     string        `xml:"line,attr"`
	Time     string        `xml:"time,attr"`
	Skipped  *junitDetail  `xml:"skipped"`
	Failures []junitDetail `xml:"failure"`
	Errors   []junitDetail `xml:"error"`
	// Surefire lists the failed attempts of a test that passed in the end.
	FlakyFailures []junitDetail `xml:"flakyFailure"`
	FlakyErrors   []junitDetail `xml:"flakyError"`
	Stdout        string        `xml:"system-out"`
	Stderr        string        `xml:"system-err"`
}

// junitDetail is a failure, error or skipped element.
type junitDetail struct {
	Message string `xml:"message,attr"`
	Type    string `xml:"type,attr"`
	Text    string `xml:",chardata"`
}

// parseJUnit returns the cases of one report, or of several in a row. Their paths are
// relative to dir. With an error, it still returns the cases of the reports that are whole.
func parseJUnit(data []byte, dir string) ([]event.Result, error) {
	text := repairXML(data)
	decoder := xml.NewDecoder(strings.NewReader(text))
	var results []event.Result
	for count := 0; ; count++ {
		var root junitGroup
		err := decoder.Decode(&root)
		switch {
		case count == 0 && !root.isGroup() && !junitStart.MatchString(text):
			return nil, errNotJUnit
		case errors.Is(err, io.EOF):
			return results, nil
		case err != nil:
			return results, err
		case !root.isGroup():
			return results, fmt.Errorf("<%s> follows the report", root.XMLName.Local)
		}
		found, _ := root.results(nil, dir)
		results = append(results, found...)
	}
}

func (g junitGroup) isGroup() bool {
	return g.XMLName.Local == "testsuites" || g.XMLName.Local == "testsuite"
}

// results takes the names of the testsuites around g. explained says that something accounts for a count of failures.
func (g junitGroup) results(outer []string, dir string) (results []event.Result, explained bool) {
	if g.XMLName.Local == "testsuite" {
		outer = append(slices.Clip(outer), g.Name)
	}
	// In KUTTL's report, an inner testsuite is a test, and the cases are only its steps.
	var prefix string
	for _, name := range outer[min(1, len(outer)):] {
		if name != "" {
			prefix += name + "/"
		}
	}
	for _, c := range g.Cases {
		result := c.result(g.Name, dir)
		if !strings.HasPrefix(result.Name+"/", prefix) {
			result.Name = prefix + result.Name
		}
		results = append(results, result)
		explained = explained || result.Verdict == event.Failed || len(c.FlakyFailures)+len(c.FlakyErrors) > 0
	}
	for _, inner := range g.Children {
		if inner.isGroup() {
			found, innerExplained := inner.results(outer, dir)
			results, explained = append(results, found...), explained || innerExplained
		}
	}
	own := junitCase{Name: cmp.Or(strings.TrimSuffix(prefix, "/"), g.Name, "the report"), Failures: g.Failures, Errors: g.Errors}
	if count := countOf(g.FailureCount) + countOf(g.ErrorCount); count > 0 && !explained && len(own.Failures)+len(own.Errors) == 0 {
		own.Errors = []junitDetail{{Message: fmt.Sprintf("the report counts failures and errors (%d) that none of its cases has", count)}}
	}
	if result := own.result(g.Name, dir); result.Verdict == event.Failed {
		return append(results, result), true
	}
	return results, explained
}

func countOf(attribute string) int {
	count, _ := strconv.Atoi(strings.TrimSpace(attribute))
	return max(count, 0)
}

func (c junitCase) result(groupName, dir string) event.Result {
	seconds, _ := strconv.ParseFloat(strings.ReplaceAll(c.Time, ",", ""), 64)
	result := event.Result{
		Class:   cmp.Or(c.Class, groupName),
		Name:    cmp.Or(c.Name, groupName),
		Verdict: event.Passed,
		Elapsed: duration(seconds),
		Output:  c.Stdout + c.Stderr,
	}
	result.File, result.Line = existingLocation(dir, c.File, c.Line)
	if c.Skipped != nil {
		result.Verdict = event.Skipped
		result.SkipReason = strings.TrimSpace(cmp.Or(c.Skipped.Message, c.Skipped.Text, c.Skipped.Type))
	}
	for _, detail := range slices.Concat(c.Failures, c.Errors) {
		result.Verdict = event.Failed
		result.Failures = append(result.Failures, detail.failure(result, dir))
	}
	return result
}

func (n junitDetail) failure(of event.Result, dir string) event.Failure {
	message, details := strings.TrimSpace(n.Message), lastLines(n.Text)
	if !strings.HasPrefix(details, message) {
		details = strings.TrimSpace(message + "\n" + details)
	}
	failure := event.Failure{File: of.File, Line: of.Line, Message: cmp.Or(details, "the report gives no reason")}
	// The first frame is the test's own.
	for _, pattern := range []*regexp.Regexp{pythonLocation, ginkgoLocation} {
		frame := pattern.FindStringSubmatch(n.Text)
		if frame == nil {
			continue
		}
		if file, line := existingLocation(dir, frame[1], frame[2]); file != "" {
			failure.File, failure.Line = file, line
		}
	}
	return failure
}
