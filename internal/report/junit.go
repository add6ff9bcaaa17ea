package report

import (
	"cmp"
	"encoding/xml"
	"fmt"
	"strings"
	"time"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/sys/atomicfile"
)

type junitCounts struct {
	Tests    int     `xml:"tests,attr"`
	Failures int     `xml:"failures,attr"`
	Errors   int     `xml:"errors,attr"`
	Time     seconds `xml:"time,attr"`
}

type junitFile struct {
	XMLName xml.Name `xml:"testsuites"`
	Name    string   `xml:"name,attr"`
	junitCounts
	Suites []*junitSuite `xml:"testsuite"`
}

type junitSuite struct {
	Name string `xml:"name,attr"`
	junitCounts
	Skipped    int              `xml:"skipped,attr"`
	Timestamp  string           `xml:"timestamp,attr"`
	Properties *junitProperties `xml:"properties"`
	Cases      []junitCase      `xml:"testcase"`
	Warnings   string           `xml:"system-err,omitempty"`

	first, last time.Time
}

type junitProperties struct {
	List []junitProperty `xml:"property"`
}

type junitProperty struct {
	Name  string `xml:"name,attr"`
	Value string `xml:"value,attr"`
}

type junitCase struct {
	Name    string     `xml:"name,attr"`
	Class   string     `xml:"classname,attr"`
	File    string     `xml:"file,attr,omitempty"`
	Time    seconds    `xml:"time,attr"`
	Skipped *junitNote `xml:"skipped"`
	Failure *junitNote `xml:"failure"`
	Output  string     `xml:"system-out,omitempty"`
}

type junitNote struct {
	Message string `xml:"message,attr"`
	Type    string `xml:"type,attr,omitempty"`
	Text    string `xml:",chardata"`
}

type seconds time.Duration

func (s seconds) MarshalText() ([]byte, error) {
	return fmt.Appendf(nil, "%.3f", time.Duration(s).Seconds()), nil
}

// WriteJUnit writes one case for each result, grouped by suite. The run's
// warnings go with the last suite, and its stubs and the version of Kubernetes with each.
func WriteJUnit(path string, run Run) error {
	file := junitFile{Name: "seatrial"}
	var last *junitSuite
	for _, result := range run.Results {
		if name := plain(withVersion(result.Suite, result.Kubernetes)); last == nil || last.Name != name {
			last = &junitSuite{Name: name, first: result.Started}
			last.addProperty("stubs", strings.Join(run.Stubs, ", "))
			last.addProperty("kubernetes", run.kubernetesOf(result))
			file.Suites = append(file.Suites, last)
		}
		last.add(result)
	}
	if last != nil {
		for _, warning := range run.Warnings {
			last.Warnings += "warning: " + plain(describeWarning(warning)) + "\n"
		}
	}
	for _, suite := range file.Suites {
		file.Tests += suite.Tests
		file.Failures += suite.Failures
		file.Time += suite.Time
	}
	encoded, err := xml.MarshalIndent(file, "", "  ")
	if err != nil {
		return err
	}
	return atomicfile.Publish(path, []byte(xml.Header+string(encoded)+"\n"))
}

// addProperty leaves out one that has no value.
func (s *junitSuite) addProperty(name, value string) {
	if value == "" {
		return
	}
	if s.Properties == nil {
		s.Properties = &junitProperties{}
	}
	s.Properties.List = append(s.Properties.List, junitProperty{Name: name, Value: value})
}

func (s *junitSuite) add(result event.Result) {
	entry := junitCase{
		Name:   plain(title(result)),
		Class:  plain(cmp.Or(result.Class, result.Suite)),
		File:   result.File,
		Time:   seconds(result.Elapsed),
		Output: plain(result.Output),
	}
	switch result.Verdict {
	case event.Skipped:
		s.Skipped++
		entry.Skipped = &junitNote{Message: plain(result.SkipReason)}
	case event.Failed:
		s.Failures++
		var texts []string
		for _, failure := range result.Failures {
			texts = append(texts, plain(describeFailure(title(result), failure)))
		}
		headline := strings.Join(strings.Fields(plain(result.Failures[0].Message)), " ")
		entry.Failure = &junitNote{Message: shorten(headline, 300), Type: "failure", Text: strings.Join(texts, "\n")}
	}
	if result.Started.Before(s.first) {
		s.first = result.Started
	}
	if end := result.Started.Add(result.Elapsed); end.After(s.last) {
		s.last = end
	}
	s.Tests++
	s.Cases = append(s.Cases, entry)
	s.Time = seconds(s.last.Sub(s.first))
	s.Timestamp = s.first.UTC().Format("2006-01-02T15:04:05")
}
