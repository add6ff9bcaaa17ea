// Package reporttest reads a run's reports as their users do, so that tests can compare them.
package reporttest

import (
	"bytes"
	"encoding/json"
	"encoding/xml"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
)

// Counts are the numbers of tests with each verdict.
type Counts struct{ Passed, Failed, Skipped int }

func (c *Counts) add(verdict string) {
	switch verdict {
	case "passed":
		c.Passed++
	case "failed":
		c.Failed++
	case "skipped":
		c.Skipped++
	}
}

// Verdict is what all the reports of a run say.
type Verdict struct {
	// Status is as in report.json.
	Status string
	Counts
}

// Read returns what report.json, junit.xml and report.html in dir say. It is an error if
// they disagree, if one says that a run which did not pass has no failure, or if one lacks
// any of the phrases, which must need no escaping.
func Read(dir string, phrases ...string) (Verdict, error) {
	files := map[string][]byte{}
	for _, name := range []string{"report.json", "junit.xml", "report.html"} {
		data, err := os.ReadFile(filepath.Join(dir, name))
		if err != nil {
			return Verdict{}, err
		}
		for _, phrase := range phrases {
			if !bytes.Contains(data, []byte(phrase)) {
				return Verdict{}, fmt.Errorf("%s does not say %q", name, phrase)
			}
		}
		files[name] = data
	}
	verdict, jsonErr := readJSON(files["report.json"])
	cases, junitErr := readJUnit(files["junit.xml"])
	page, pageErr := readPage(files["report.html"])
	if err := errors.Join(jsonErr, junitErr, pageErr); err != nil {
		return Verdict{}, err
	}
	if cases != verdict.Counts || page != verdict || (verdict.Status == "passed") != (verdict.Failed == 0) {
		return Verdict{}, fmt.Errorf("report.json says %+v, junit.xml %+v, and report.html %+v", verdict, cases, page)
	}
	return verdict, nil
}

func readJSON(data []byte) (Verdict, error) {
	var file struct {
		Status  string
		Summary Counts
		Tests   []struct{ Status string }
	}
	if err := json.Unmarshal(data, &file); err != nil {
		return Verdict{}, fmt.Errorf("report.json: %w", err)
	}
	verdict := Verdict{Status: file.Status}
	for _, test := range file.Tests {
		verdict.add(test.Status)
	}
	if verdict.Counts != file.Summary {
		return Verdict{}, fmt.Errorf("report.json sums up %+v as %+v", verdict.Counts, file.Summary)
	}
	return verdict, nil
}

func readJUnit(data []byte) (Counts, error) {
	var file struct {
		Tests    int `xml:"tests,attr"`
		Failures int `xml:"failures,attr"`
		Cases    []struct {
			Failure *struct{} `xml:"failure"`
			Skipped *struct{} `xml:"skipped"`
		} `xml:"testsuite>testcase"`
	}
	if err := xml.Unmarshal(data, &file); err != nil {
		return Counts{}, fmt.Errorf("junit.xml: %w", err)
	}
	var counts Counts
	for _, c := range file.Cases {
		switch {
		case c.Failure != nil:
			counts.Failed++
		case c.Skipped != nil:
			counts.Skipped++
		default:
			counts.Passed++
		}
	}
	if file.Tests != len(file.Cases) || file.Failures != counts.Failed {
		return Counts{}, fmt.Errorf("junit.xml sums up %+v as %d tests and %d failures", counts, file.Tests, file.Failures)
	}
	return counts, nil
}

var pageData = regexp.MustCompile(`(?s)<script type="application/json" id="data">(.*?)</script>`)

func readPage(page []byte) (Verdict, error) {
	match := pageData.FindSubmatch(page)
	if match == nil {
		return Verdict{}, errors.New("report.html has no data")
	}
	var data struct {
		Status string
		Tests  []struct{ Verdict string }
	}
	if err := json.Unmarshal(match[1], &data); err != nil {
		return Verdict{}, fmt.Errorf("report.html: %w", err)
	}
	verdict := Verdict{Status: data.Status}
	for _, test := range data.Tests {
		verdict.add(test.Verdict)
	}
	return verdict, nil
}

var summaryLine = regexp.MustCompile(`(?m)^(\d+) passed(?:, (\d+) failed \(.*\))?(?:, (\d+) skipped)? in \S+$`)

// Summary returns the counts in the terminal's summary, if the output has one.
func Summary(output string) (counts Counts, found bool) {
	match := summaryLine.FindStringSubmatch(output)
	if match == nil {
		return Counts{}, false
	}
	// A count that is left out is 0, which Atoi returns with its error.
	counts.Passed, _ = strconv.Atoi(match[1])
	counts.Failed, _ = strconv.Atoi(match[2])
	counts.Skipped, _ = strconv.Atoi(match[3])
	return counts, true
}

// Explains reports whether a run with this status may end with the exit status.
func (v Verdict) Explains(exitStatus int) bool {
	exitStatuses := map[string][]int{"passed": {0}, "failed": {1}, "error": {2, 3}, "interrupted": {130}}
	return slices.Contains(exitStatuses[v.Status], exitStatus)
}
