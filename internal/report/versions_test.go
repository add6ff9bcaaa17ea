package report

import (
	"errors"
	"path/filepath"
	"strings"
	"testing"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/report/reporttest"
)

func TestEveryReportTellsTheVersionsApart(t *testing.T) {
	run := Run{Results: []event.Result{{Suite: "e2e", Name: "scales", Verdict: event.Passed, Kubernetes: "v1.35.0"}}}
	run.Kubernetes = []string{"v1.34.0", "v1.35.0", "v1.36.0"}
	run.SetUp = []Span{{Kubernetes: "v1.34.0", Output: "first"}, {Kubernetes: "v1.36.0", Output: "last"}}
	run = run.EndedBy(errors.Join(
		&event.VersionError{Kubernetes: "v1.34.0", Err: errors.Join(errors.New("one"), errors.New("two"))},
		&event.VersionError{Kubernetes: "v1.36.0", Err: &event.SetUpError{Suite: "e2e", Err: errors.New("three")}}))
	if again := run.Of(nil).Results; len(again) != 2 || again[0].Output != "first" || again[1].Output != "last" {
		t.Errorf("the errors become %+v", again)
	}

	var stdout, stderr strings.Builder
	NewTerminal(&stdout, &stderr).Summary(run)
	const want = `Kubernetes v1.34.0: 0 passed, 1 failed (the run could not finish)
Kubernetes v1.35.0: 1 passed
Kubernetes v1.36.0: 0 passed, 1 failed (set-up of e2e)
1 passed, 2 failed (the run could not finish [v1.34.0], set-up of e2e [v1.36.0]) in `
	if !strings.HasPrefix(stdout.String(), want) {
		t.Errorf("the summary is\n%s", stdout.String())
	}

	dir := t.TempDir()
	err := errors.Join(WriteJSON(filepath.Join(dir, "report.json"), run), WriteJUnit(filepath.Join(dir, "junit.xml"), run),
		WriteHTML(filepath.Join(dir, "report.html"), run))
	if err != nil {
		t.Fatal(err)
	}
	verdict, err := reporttest.Read(dir, "v1.35.0", "on Kubernetes v1.36.0: three")
	if err != nil || verdict != (reporttest.Verdict{Status: "error", Counts: reporttest.Counts{Passed: 1, Failed: 2}}) {
		t.Errorf("the reports say %+v, %v", verdict, err)
	}
}

func TestTheTerminalNamesTheVersionThatIsRunning(t *testing.T) {
	var output strings.Builder
	terminal := NewTerminal(&output, &output)
	passed := event.TestFinished{Result: event.Result{Name: "scales", Verdict: event.Passed}}
	for _, e := range []event.Event{
		event.VersionStarted{Kubernetes: "v1.34.0", Number: 1, Of: 2}, passed, event.Warning{Text: "odd"}, event.Changed{Files: "a.go"},
		event.Warning{Text: "early"},
	} {
		terminal.Emit(e)
	}
	got := strings.Join(strings.Fields(output.String()), " ")
	if !strings.HasPrefix(got, "Kubernetes v1.34.0 (1 of 2) PASS scales [v1.34.0]") ||
		!strings.HasSuffix(got, "warning: on Kubernetes v1.34.0: odd changed: a.go warning: early") {
		t.Errorf("the terminal has %q", got)
	}
}
