package cli

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/project/input"
	"github.com/seatrial/seatrial/internal/report"
	"github.com/seatrial/seatrial/internal/report/reporttest"
	"github.com/seatrial/seatrial/internal/state"
	"github.com/seatrial/seatrial/internal/suite"
	"github.com/seatrial/seatrial/internal/testrun"
)

func drawResults(t *rapid.T) (results []event.Result, counts reporttest.Counts) {
	verdicts := rapid.SampledFrom([]event.Verdict{event.Passed, event.Failed, event.Skipped})
	for _, verdict := range rapid.SliceOfN(verdicts, 0, 5).Draw(t, "verdicts") {
		name := rapid.StringMatching(`[^\n]*`).Draw(t, "name")
		result := event.Result{Suite: rapid.String().Draw(t, "suite"), Name: name, Verdict: verdict}
		switch verdict {
		case event.Passed:
			counts.Passed++
		case event.Skipped:
			counts.Skipped++
		case event.Failed:
			counts.Failed++
			result.Failures = []event.Failure{{Message: rapid.String().Draw(t, "message")}}
		}
		results = append(results, result)
	}
	return results, counts
}

// ending is a way for a run to end, whatever its results.
type ending struct {
	err       error
	interrupt bool
	// unwritable asks for a suite's own report where none can be written.
	unwritable bool
	// exit is 0 if the results decide it.
	exit int
	says string
}

var endings = []ending{
	{},
	{interrupt: true},
	{err: errors.New("the cluster has died"), exit: exitSetUp, says: "the cluster has died"},
	{err: &event.SetUpError{Suite: "b", Err: errors.New("no luck")}, exit: exitSetUp, says: "no luck"},
	{err: input.Errorf(input.Position{File: "f", Line: 1}, "a mistake"), exit: exitBadInput, says: "a mistake"},
	{err: context.Canceled, interrupt: true, exit: exitInterrupted, says: "interrupted"},
	{err: errors.New("connection refused"), interrupt: true, exit: exitInterrupted, says: "interrupted"},
	{unwritable: true, exit: exitSetUp, says: "cannot write the report"},
}

// apply reports on a run that has the results and this ending, into the folder "out".
func (end ending) apply(results []event.Result) (run report.Run, output string) {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	var printed strings.Builder
	a := &app{report: report.NewTerminal(&printed, &printed)}
	run = a.test(ctx, state.Home{}, ".", testFlags{artifacts: "out"}, func(testrun.TestOptions) (testrun.Outcome, error) {
		a.report.Emit(event.Warning{Text: "a check judged nothing"})
		if end.interrupt {
			cancel()
		}
		outcome := testrun.Outcome{Results: results}
		outcome.Timeline = func() []event.TimelineEntry { return nil }
		if end.unwritable {
			outcome.Reports = map[suite.ReportFile][]event.Result{{Dir: "file", Name: "report"}: results}
		}
		return outcome, end.err
	})
	return run, printed.String()
}

func TestEveryReportAgreesWithTheExitStatus(t *testing.T) {
	inProject(t, "-- file --\n")
	rapid.Check(t, func(t *rapid.T) {
		results, want := drawResults(t)
		end := rapid.SampledFrom(endings).Draw(t, "ending")
		if len(results) == 0 && end.err == nil {
			t.Skip("a run without tests is refused")
		}
		run, output := end.apply(results)

		wantExit := min(want.Failed, exitFailed)
		if end.exit != 0 {
			wantExit = end.exit
			want.Failed++
		}
		exit, _ := errors.AsType[exitStatus](exitStatusOf(run))
		if int(exit) != wantExit {
			t.Fatalf("the exit status is %d, want %d", exit, wantExit)
		}
		if len(results) == 0 && wantExit == exitBadInput {
			if left, _ := os.ReadDir("out"); len(left) > 0 {
				t.Fatalf("a run that was refused left %v", left)
			}
			return
		}
		got, err := reporttest.Read("out", "a check judged nothing", end.says)
		if err != nil || got.Counts != want || !got.Explains(wantExit) {
			t.Fatalf("the reports say %+v (%v), want %+v and exit status %d", got, err, want, wantExit)
		}
		if summary, found := reporttest.Summary(output); found != (len(results) > 0) || (found && summary != want) {
			t.Fatalf("want %+v, but the terminal says\n%s", want, output)
		}
	})
}

func TestARefusedRunRemovesEarlierReports(t *testing.T) {
	for _, line := range []string{"test --selector=(", "test --values=missing.yaml", "test missing", "test typo"} {
		inProject(t, "-- out/junit.xml --\n-- typo/seatrial.yaml --\nkey: 1\n")
		status, _, stderr := run(t.Context(), line+" --artifacts out")
		if left, _ := filepath.Glob("out/*"); status != exitBadInput || len(left) > 0 {
			t.Errorf("%s: exit status %d, and %v is left\n%s", line, status, left, stderr)
		}
	}
}

func TestASuitesOwnReportShowsThatTheRunWasCutShort(t *testing.T) {
	inProject(t, "")
	results := []event.Result{{Name: "a", Verdict: event.Passed}}
	outcome := testrun.Outcome{Reports: map[suite.ReportFile][]event.Result{{Dir: ".", Name: "own"}: results}}
	if err := writeReports("", outcome, report.Run{Results: results}.EndedBy(report.ErrInterrupted)); err != nil {
		t.Fatal(err)
	}
	if own, _ := os.ReadFile("own.xml"); !strings.Contains(string(own), `tests="2" failures="1"`) {
		t.Errorf("got\n%s", own)
	}
}
