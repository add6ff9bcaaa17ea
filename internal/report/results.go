package report

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/project/input"
)

const shownOutputLines = 30

// title tells a test from its runs on other versions of Kubernetes.
func title(result event.Result) string { return withVersion(result.Name, result.Kubernetes) }

func withVersion(name, kubernetes string) string {
	if kubernetes == "" {
		return name
	}
	return name + " [" + kubernetes + "]"
}

func resultLines(s screen, result event.Result) string {
	switch result.Verdict {
	case event.Passed:
		return fmt.Sprintf("%s %-44s %6s", s.paint(green, "PASS"), plain(title(result)), duration(result.Elapsed))
	case event.Skipped:
		return fmt.Sprintf("%s %-44s %s", s.paint(yellow, "SKIP"), plain(title(result)), plain(result.SkipReason))
	}
	var lines []string
	for _, failure := range result.Failures {
		lines = append(lines, s.paint(red, "FAIL")+" "+plain(describeFailure(title(result), failure)))
	}
	if output := strings.TrimSpace(result.Output); output != "" && !result.Streamed && !shownIn(result.Failures, output) {
		all := strings.Split(plain(output), "\n")
		lines = append(lines, "  the test's scripts wrote:", indent(strings.Join(all[max(0, len(all)-shownOutputLines):], "\n"), "    "))
	}
	if result.Evidence != "" {
		saved := "objects, events and logs"
		if result.Streamed {
			saved += " from when the whole command ended" // A case's own may be gone by then.
		}
		lines = append(lines, s.paint(faint, "  "+saved+" are in "+input.Display(result.Evidence)))
	}
	return strings.Join(lines, "\n")
}

func pauseLines(paused event.Paused) string {
	text := "paused before clean-up; press Enter to go on. To look around:\n  kubectl --kubeconfig " + strconv.Quote(paused.Kubeconfig)
	if paused.Result.Namespace != "" {
		text += " -n " + paused.Result.Namespace
	}
	return plain(text + " get all")
}

func describeWarning(warning event.Warning) string {
	text := warning.Text
	if warning.File != "" {
		text = input.Position{File: warning.File, Line: warning.Line}.String() + ": " + text
	}
	if warning.Detail != "" {
		text += "\n" + indent(strings.TrimRight(warning.Detail, "\n"), "    ")
	}
	return text
}

// shownIn reports whether a failure's message already ends with the output.
func shownIn(failures []event.Failure, output string) bool {
	last := output[strings.LastIndex(output, "\n")+1:]
	return slices.ContainsFunc(failures, func(failure event.Failure) bool { return strings.HasSuffix(failure.Message, last) })
}

func describeFailure(test string, failure event.Failure) string {
	first := heading(test, failure)
	if failure.File != "" {
		first += fmt.Sprintf("   %s   after %s", input.Position{File: failure.File, Line: failure.Line}, duration(failure.Elapsed))
	}
	return first + "\n" + indent(explanation(failure), "  ")
}

func heading(test string, failure event.Failure) string {
	if failure.Step == "" {
		return test
	}
	return test + " › " + failure.Step
}

func explanation(failure event.Failure) string {
	return strings.Join(append([]string{failure.Message}, failure.Causes...), "\nlikely cause: ")
}

func indent(text, by string) string { return by + strings.ReplaceAll(text, "\n", "\n"+by) }

// Summary prints the counts of a run's results. For several versions of Kubernetes, it first prints those of each.
func (t *Terminal) Summary(run Run) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if run.Status() != StatusPassed {
		t.revealUnchanged()
	}
	if len(run.Kubernetes) > 1 {
		t.print(t.err, "")
		for _, kubernetes := range run.Kubernetes {
			t.print(t.out, "Kubernetes "+kubernetes+": "+t.counts(resultsOn(kubernetes, run.Results), ""))
		}
	}
	t.print(t.out, t.counts(run.Results, " in "+duration(run.Elapsed)))
}

// resultsOn returns those of one version, which they no longer name.
func resultsOn(kubernetes string, all []event.Result) []event.Result {
	var results []event.Result
	for _, result := range all {
		if result.Kubernetes == kubernetes {
			result.Kubernetes = ""
			results = append(results, result)
		}
	}
	return results
}

func (t *Terminal) counts(results []event.Result, ending string) string {
	count := map[event.Verdict]int{}
	var failed []string
	for _, result := range results {
		count[result.Verdict]++
		if result.Verdict == event.Failed {
			failed = append(failed, title(result))
		}
	}
	line, style := fmt.Sprintf("%d passed", count[event.Passed]), green
	if count[event.Passed] == 0 {
		style = yellow
	}
	if len(failed) > 0 {
		line += fmt.Sprintf(", %d failed (%s)", len(failed), shorten(strings.Join(failed, ", "), 200))
		style = red
	}
	if skipped := count[event.Skipped]; skipped > 0 {
		line += fmt.Sprintf(", %d skipped", skipped)
	}
	return t.out.paint(style, line+ending)
}

// Table prints a result in columns, one line for each row.
func (t *Terminal) Table(rows [][]string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	columns := tabwriter.NewWriter(t.out, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		_, _ = fmt.Fprintln(columns, strings.ReplaceAll(plain(strings.Join(row, "\t")), "\n", " "))
	}
	_ = columns.Flush()
}

// Verbatim prints a result that is meant for another program.
func (t *Terminal) Verbatim(data []byte) error {
	_, err := t.out.Write(data)
	return err
}
