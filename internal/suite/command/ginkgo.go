package command

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/suite"
	"github.com/seatrial/seatrial/internal/suite/command/agent"
)

// specList has the last message about each run of a Ginkgo spec, in the order in which they began.
type specList struct {
	specs []agent.Message
	// running has each process's index in specs.
	running map[int]int
}

func (l *specList) record(message agent.Message) {
	if message.Spec == nil {
		return
	}
	if i, found := l.running[message.PID]; found && message.Event == agent.End {
		l.specs[i] = message
		delete(l.running, message.PID)
		return
	}
	if l.running == nil {
		l.running = map[int]int{}
	}
	l.running[message.PID] = len(l.specs)
	l.specs = append(l.specs, message)
}

// covers reports whether specs were reported for a package. Ginkgo's command does not name the package, so "" is any.
func (l *specList) covers(class string) bool {
	return slices.ContainsFunc(l.specs, func(m agent.Message) bool { return class == "" || m.Class == class })
}

// failedAt reports whether a spec was reported to have failed at a place, which is written as Ginkgo prints it.
func (l *specList) failedAt(place string) bool {
	return slices.ContainsFunc(l.specs, func(m agent.Message) bool {
		location := m.Spec.Failure.Location
		return m.Failed && place == fmt.Sprintf("%s:%d", location.FileName, location.LineNumber)
	})
}

// junitNames returns the names that the specs have in Ginkgo's own JUnit report.
func (l *specList) junitNames() map[string]bool {
	names := map[string]bool{}
	for _, m := range l.specs {
		name := "[It] " + m.Name
		names[strings.TrimSpace(name)] = true
		names[name+" ["+strings.Join(m.Labels, ", ")+"]"] = true
	}
	return names
}

// replaceGoTests puts the specs in the place of the Go tests that ran them. What the agent cannot
// see, which is a failure outside any spec, is taken from those tests' output.
func (l *specList) replaceGoTests(tests []event.Result, places places, interrupted bool) []event.Result {
	var results, others []event.Result
	for _, m := range l.specs {
		results = append(results, specResult(m, places, interrupted))
	}
	for _, test := range tests {
		ranSpecs := ginkgoOutput.MatchString(withoutEscapes(test.Output))
		switch {
		case test.Verdict == event.Failed && (ranSpecs || isPackage(test) && l.covers(test.Class)):
			others = append(others, l.explain(test, results, places)...)
		case test.Verdict == event.Failed:
			others = append(others, test)
		case (ranSpecs || isPackage(test)) && l.covers(test.Class):
		case ranSpecs && ginkgoRanNone.MatchString(withoutEscapes(test.Output)):
			test.Verdict, test.SkipReason = event.Skipped, "Ginkgo ran no spec"
			others = append(others, test)
		default:
			others = append(others, test)
		}
	}
	return append(results, others...)
}

// explain returns the failures of a Go test that the specs' own results do not show.
func (l *specList) explain(test event.Result, specs []event.Result, places places) []event.Result {
	output := withoutEscapes(test.Output)
	printed := printedFailures(output)
	var results []event.Result
	for _, failure := range printed {
		if failure.isOutsideSpecs() || !l.failedAt(failure.place) {
			results = append(results, failure.result(test, places))
		}
	}
	explained := len(printed) > 0
	for i, m := range l.specs {
		if test.Class != "" && m.Class != test.Class || specs[i].Verdict != event.Failed {
			continue
		}
		if m.Event == agent.Begin && goPanic.MatchString(output) {
			failure := &specs[i].Failures[0]
			failure.Message += "\n" + failureText(output)
			specs[i].Output = test.Output
		}
		explained = explained || m.Event == agent.Begin || !goPanic.MatchString(output)
	}
	if explained {
		return results
	}
	if verdict := ginkgoFailed.FindString(output); verdict != "" {
		test.Failures = []event.Failure{{Message: verdict}}
	}
	return []event.Result{test}
}

func specResult(m agent.Message, places places, interrupted bool) event.Result {
	spec := m.Spec
	result := event.Result{
		Class: m.Class, Name: m.Name, Started: spec.StartTime, Elapsed: spec.RunTime, Verdict: event.Skipped,
	}
	result.File, result.Line = places.ofLocation(spec.LeafNodeLocation)
	var output suite.Tail
	_, _ = output.Write([]byte(spec.CapturedStdOutErr + spec.CapturedGinkgoWriterOutput))
	result.Output = output.String()
	switch {
	case m.Event == agent.Begin && interrupted:
		result.SkipReason = suite.Interrupted
	case m.Event == agent.Begin:
		result.Verdict = event.Failed
		result.Failures = []event.Failure{{File: result.File, Line: result.Line, Message: "the spec did not finish"}}
	case m.Failed:
		result.Verdict = event.Failed
		result.Failures = []event.Failure{specFailure(spec.Failure, result, places)}
		for _, additional := range spec.AdditionalFailures {
			result.Failures = append(result.Failures, specFailure(additional.Failure, result, places))
		}
	case spec.State == "pending":
		result.SkipReason = "the spec is pending"
	case spec.State == "skipped":
		result.SkipReason = cmp.Or(spec.Failure.Message, "Ginkgo did not run it")
	case m.DryRun:
		result.SkipReason = "Ginkgo made a dry run"
	default:
		result.Verdict = event.Passed
	}
	return result
}

func specFailure(failure agent.Failure, of event.Result, places places) event.Failure {
	lines := []string{failure.Message, failure.ForwardedPanic}
	file, line := places.ofLocation(failure.Location)
	if failure.ForwardedPanic != "" {
		// The place of a panic is often in the runtime.
		file, line = places.inStack(failure.Location.FullStackTrace)
	}
	if waiting := failure.AdditionalFailure; waiting != nil {
		lines = append(lines, waiting.Failure.Message)
	}
	if file == "" {
		file, line = of.File, of.Line
	}
	result := event.Failure{File: file, Line: line, Message: joinLines(lines...)}
	if failure.FailureNodeType != "It" {
		result.Step = failure.FailureNodeType
	}
	return result
}

func (p places) ofLocation(location agent.Location) (string, int) {
	return p.ofSource(location.FileName, strconv.Itoa(location.LineNumber))
}

// joinLines leaves out the parts that are empty.
func joinLines(parts ...string) string {
	parts = slices.DeleteFunc(parts, func(part string) bool { return strings.TrimSpace(part) == "" })
	return strings.TrimSpace(withoutEscapes(strings.Join(parts, "\n")))
}
