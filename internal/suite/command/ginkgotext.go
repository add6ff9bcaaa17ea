package command

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/seatrial/seatrial/internal/api/event"
)

var (
	// ginkgoOutput matches the lines with which a suite begins or ends.
	ginkgoOutput  = regexp.MustCompile(`(?m)^(Running Suite: |\[\d+\] .* - \d+/\d+ specs |Ran \d+ of \d+ Specs in )`)
	ginkgoRanNone = regexp.MustCompile(`(?m)^Ran 0 of \d+ Specs in `)
	ginkgoFailed  = regexp.MustCompile(`(?m)^FAIL!( - .*| -- .*)$`)
	// ginkgoSummary is an item of the list of failures with which a suite ends, in v2 or v1.
	ginkgoSummary = regexp.MustCompile(
		`(?m)^(?:  \[(?:FAIL|PANICKED!|ABORTED|TIMEDOUT|INTERRUPTED)\]|\[(?:Fail|Panic!|Timeout\.\.\.)\]) (.+)\n *(\S.*:\d+)$`)
	// ginkgoMessage is a failure in full, with any panic's value beneath it.
	ginkgoMessage = regexp.MustCompile(`(?m)^  \[(?:FAILED|PANICKED|ABORTED|TIMEDOUT|INTERRUPTED)\] ` +
		`(.*(?:\n(?:|  [^\[\n].*|  \[[^A-Z].*))*?)\n` +
		`  In \[[^\]]+\] at: (.+:\d+) @ .*(?:\n\s*\n((?:  .+\n)+)\s*\n  Full Stack Trace\n((?:    .+\n)+))?`)
	ginkgoShortFailure = regexp.MustCompile(`^in \[[^\]]+\] - .* @ `)
	ginkgoNode         = regexp.MustCompile(`(?:TOP-LEVEL )?\[(It|(?:Just)?(?:Before|After)(?:Each|All)|DeferCleanup \((?:Each|All)\))\] `)
	ginkgoSuiteNode    = regexp.MustCompile(`^\[((Synchronized|Report)?(Before|After)Suite|DeferCleanup \(Suite\))\]`)
)

// printedFailure is a failure in Ginkgo's own output.
type printedFailure struct{ title, place, message, stack string }

// printedFailures returns the failures that Ginkgo lists at the end of its suites. A flaky spec that passed in the end is not among them.
func printedFailures(output string) []printedFailure {
	messages := map[string][]printedFailure{}
	for _, groups := range ginkgoMessage.FindAllStringSubmatch(output, -1) {
		if !ginkgoShortFailure.MatchString(groups[1]) {
			message := strings.ReplaceAll(joinLines(groups[1], groups[3]), "\n  ", "\n")
			messages[groups[2]] = append(messages[groups[2]], printedFailure{message: message, stack: groups[4]})
		}
	}
	var failures []printedFailure
	for _, groups := range ginkgoSummary.FindAllStringSubmatch(output, -1) {
		var failure printedFailure
		// The entries of a table fail at the same place, in the order of the list.
		if queue := messages[groups[2]]; len(queue) > 0 {
			failure, messages[groups[2]] = queue[0], queue[1:]
		}
		failure.title, failure.place = strings.TrimSpace(groups[1]), groups[2]
		if failure.message == "" {
			failure.message = olderMessage(output, failure.place)
		}
		// Each of Ginkgo's parallel processes runs BeforeSuite and AfterSuite.
		if !failure.isOutsideSpecs() || !slices.ContainsFunc(failures, failure.isAt) {
			failures = append(failures, failure)
		}
	}
	return failures
}

// olderMessage finds a failure's message as Ginkgo v1 and early v2 print it: in the paragraph above its place.
func olderMessage(output, place string) string {
	quoted := regexp.QuoteMeta(strings.ToValidUTF8(place, ""))
	pattern := regexp.MustCompile(`(?m)\n\n((?:  .+\n)+)(?:\n  |  In \[[^\]]+\] at: )` + quoted + `$`)
	if groups := pattern.FindStringSubmatch(output); groups != nil {
		return strings.ReplaceAll(strings.TrimSpace(groups[1]), "\n  ", "\n")
	}
	return ""
}

func (f printedFailure) isAt(other printedFailure) bool {
	return f.title == other.title && f.place == other.place
}

func (f printedFailure) isOutsideSpecs() bool { return ginkgoSuiteNode.MatchString(f.title) }

// result takes what Ginkgo does not print from the Go test that ran the suite.
func (f printedFailure) result(test event.Result, places places) event.Result {
	colon := strings.LastIndexByte(f.place, ':')
	failure := event.Failure{Message: cmp.Or(f.message, "the spec failed; the command's output says why")}
	failure.File, failure.Line = places.ofSource(f.place[:colon], f.place[colon+1:])
	if file, line := places.inStack(f.stack); file != "" && strings.HasPrefix(f.message, "Test Panicked") {
		failure.File, failure.Line = file, line
	}
	if node := ginkgoNode.FindStringSubmatch(f.title); node != nil && node[1] != "It" {
		failure.Step = node[1]
	}
	return event.Result{
		Class: test.Class, Name: ginkgoNode.ReplaceAllString(f.title, ""), File: failure.File, Started: test.Started,
		Verdict: event.Failed, Failures: []event.Failure{failure}, Output: test.Output,
	}
}
