package cli

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"time"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/project/config"
	"github.com/seatrial/seatrial/internal/project/input"
	"github.com/seatrial/seatrial/internal/report"
	"github.com/seatrial/seatrial/internal/state"
	"github.com/seatrial/seatrial/internal/testrun"
)

// runFunc runs the tests once. Even with an error, it returns the results so far.
type runFunc func(testrun.TestOptions) (testrun.Outcome, error)

// test calls runTests, writes the reports, prints the summary, and returns the run that they
// all show. The caller prints its error.
func (a *app) test(ctx context.Context, home state.Home, dir string, flags testFlags, runTests runFunc) report.Run {
	project, _ := config.Resolve(dir)
	run := report.Run{Project: filepath.Base(project), Started: time.Now()}
	outputDir := flags.artifacts
	if outputDir == "" {
		outputDir = home.RunDir()
		flags.Checks.EvidenceDir = outputDir
	} else {
		if err := clearArtifacts(outputDir, flags.Checks); err != nil {
			return run.EndedBy(err)
		}
		flags.Checks.EvidenceDir = filepath.Join(outputDir, evidenceFolder)
	}
	if flags.pause {
		flags.Resume = enterKey(os.Stdin)
	}

	outcome, err := runTests(flags.TestOptions)
	if err != nil && ctx.Err() != nil {
		err = report.ErrInterrupted
	}
	run.Elapsed = time.Since(run.Started)
	run.SetUp, run.Warnings = a.report.Steps(), a.report.Warnings()
	run.Results, run.Findings = outcome.Results, outcome.Findings
	run = run.EndedBy(err)

	reachedTests := len(outcome.Results) > 0
	if !reachedTests && isBadInput(err) {
		return run // It was refused, so there is no run to report on.
	}
	a.report.Findings(run.Findings)
	if reaction := report.ReactionTime(run.Results); reaction != "" {
		a.report.Emit(event.Note{Text: reaction})
	}
	run = a.publish(flags.artifacts, outputDir, outcome, run)
	if reachedTests {
		a.report.Summary(run)
	}
	return run
}

// publish writes the run's files. If it cannot write one, the run ends with that error,
// and the others are written again to say so.
func (a *app) publish(artifacts, outputDir string, outcome testrun.Outcome, run report.Run) report.Run {
	wentWrong := event.AnyFailed(outcome.Results) || (len(outcome.Results) > 0 && run.Status() == report.StatusError)
	wantsPage := artifacts != "" || wentWrong || run.Coverage != nil || run.Permissions != nil
	write := func(run report.Run) ([]string, error) {
		reportsErr := writeReports(artifacts, outcome, run)
		if !wantsPage {
			return nil, reportsErr
		}
		paths, err := writeFindings(outputDir, run)
		return paths, errors.Join(reportsErr, err)
	}
	paths, err := write(run)
	if err != nil {
		run = run.EndedBy(err)
		// A file that cannot be written again must not keep the old verdict.
		for _, name := range verdictFiles() {
			_ = os.Remove(filepath.Join(outputDir, name))
		}
		paths, _ = write(run)
	}
	for _, path := range paths {
		a.report.Emit(event.Note{Text: "wrote " + input.Display(path)})
	}
	return run
}

// exitStatusOf is nil for a run that passed.
func exitStatusOf(run report.Run) error {
	switch run.Status() {
	case report.StatusPassed:
		return nil
	case report.StatusFailed:
		return exitStatus(exitFailed)
	case report.StatusInterrupted:
		return exitStatus(exitInterrupted)
	}
	if isBadInput(run.Err()) {
		return exitStatus(exitBadInput)
	}
	return exitStatus(exitSetUp)
}

func isBadInput(err error) bool {
	_, isInput := errors.AsType[*input.Error](err)
	return isInput
}
