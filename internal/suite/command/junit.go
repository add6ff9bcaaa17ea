package command

import (
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/text/encoding/charmap"
	xunicode "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/project/input"
)

// pythonLocation ends each frame of a traceback from pytest.
var pythonLocation = regexp.MustCompile(`(?m)^([^\s:]+\.py):(\d+): `)

// junitGroup is a testsuites or a testsuite, which may nest.
type junitGroup struct {
	XMLName xml.Name
	Name    string       `xml:"name,attr"`
	Groups  []junitGroup `xml:"testsuite"`
	Cases   []junitCase  `xml:"testcase"`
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
	Stdout   string        `xml:"system-out"`
	Stderr   string        `xml:"system-err"`
}

// junitDetail is a failure, error or skipped element.
type junitDetail struct {
	Message string `xml:"message,attr"`
	Type    string `xml:"type,attr"`
	Text    string `xml:",chardata"`
}

// parseJUnit returns a report's cases. Their paths are relative to dir.
func parseJUnit(report io.Reader, dir string) ([]event.Result, error) {
	// A byte order mark overrides the encoding that the file declares.
	decoder := xml.NewDecoder(transform.NewReader(report, xunicode.BOMOverride(transform.Nop)))
	decoder.CharsetReader = func(label string, text io.Reader) (io.Reader, error) {
		if strings.HasPrefix(strings.ToLower(label), "utf") {
			return text, nil
		}
		return charmap.Windows1252.NewDecoder().Reader(text), nil
	}
	var root junitGroup
	err := decoder.Decode(&root)
	if errors.Is(err, io.EOF) {
		return nil, errors.New("it holds no XML")
	}
	if err != nil {
		return nil, err
	}
	if name := root.XMLName.Local; name != "testsuites" && name != "testsuite" {
		return nil, fmt.Errorf("it starts with <%s>, not <testsuites> or <testsuite>", name)
	}
	return root.results(dir), nil
}

func (g junitGroup) results(dir string) []event.Result {
	var results []event.Result
	for _, c := range g.Cases {
		results = append(results, c.result(g.Name, dir))
	}
	for _, inner := range g.Groups {
		results = append(results, inner.results(dir)...)
	}
	return results
}

func (c junitCase) result(groupName, dir string) event.Result {
	seconds, _ := strconv.ParseFloat(strings.ReplaceAll(c.Time, ",", ""), 64)
	result := event.Result{
		Class:   cmp.Or(c.Class, groupName),
		Name:    cmp.Or(c.Name, groupName),
		Verdict: event.Passed,
		Elapsed: max(0, time.Duration(seconds*float64(time.Second))),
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
	if frame := pythonLocation.FindStringSubmatch(n.Text); frame != nil {
		if file, line := existingLocation(dir, frame[1], frame[2]); file != "" {
			failure.File, failure.Line = file, line
		}
	}
	return failure
}

// existingLocation returns a file and line as shown to the user, or zeros if there is no such file.
func existingLocation(dir, file, line string) (string, int) {
	if !filepath.IsAbs(file) {
		file = filepath.Join(dir, file)
	}
	if info, err := os.Stat(file); err != nil || info.IsDir() {
		return "", 0
	}
	number, _ := strconv.Atoi(line)
	return input.Display(file), max(number, 0)
}
