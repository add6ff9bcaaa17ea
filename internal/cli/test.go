package cli

import (
	"bufio"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/environment"
	"github.com/seatrial/seatrial/internal/project/config"
	"github.com/seatrial/seatrial/internal/project/input"
	"github.com/seatrial/seatrial/internal/report"
	"github.com/seatrial/seatrial/internal/state"
	"github.com/seatrial/seatrial/internal/testrun"
)

func (a *app) testCommand() *cobra.Command {
	var flags testFlags
	command := a.onFolder(&cobra.Command{
		Use:   "test [DIR]",
		Short: "Run the tests, on the folder's environment if it is up, else on a throwaway one",
		Long: `Runs the tests of DIR. An environment that is up is first brought up to date.
Otherwise one is started, which ends with the command.

With --watch it goes on: each save rebuilds what changed, rolls the pods and runs
the tests again, until Ctrl-C.`,
		Example: `  seatrial test --artifacts out
  seatrial test --watch --suite webhook
  seatrial test examples/peerpods --provider kind`,
	}, func(ctx context.Context, manager environment.Manager, dir string) error {
		if flags.noColour {
			a.report.NoColour()
		}
		if flags.quiet {
			a.report.Quiet()
		}
		if flags.watch {
			return a.watch(ctx, manager, dir, flags)
		}
		if err := flags.complete(); err != nil {
			return err
		}
		if flags.list {
			return a.listTests(manager, dir, flags.Selection)
		}
		return a.test(manager.Home, dir, flags, func(options testrun.TestOptions) (testrun.Outcome, error) {
			return testrun.Test(ctx, manager, dir, options)
		})
	})
	command.Args = func(_ *cobra.Command, args []string) error {
		if len(args) > 1 {
			return errors.New("DIR is one project's folder; name several folders of tests with --test-dir")
		}
		return flags.checkWatch(a.project.varFiles)
	}
	flags.register(command.Flags())
	return command
}

// test reports on one run.
func (a *app) test(home state.Home, dir string, flags testFlags, runTests func(testrun.TestOptions) (testrun.Outcome, error)) (err error) {
	folder := flags.artifacts
	if folder != "" {
		flags.Checks.EvidenceDir, err = filepath.Join(folder, evidenceFolder), clearArtifacts(folder, flags.Checks)
	} else {
		folder = home.RunDir()
		flags.Checks.EvidenceDir = folder
	}
	if err != nil {
		return err
	}
	if flags.pause {
		flags.Resume = enterKey(os.Stdin)
	}
	start := time.Now()
	outcome, err := runTests(flags.TestOptions)
	if len(outcome.Results) == 0 {
		return err
	}
	project, _ := config.Resolve(dir)
	run := report.Run{
		Project: filepath.Base(project), Started: start, Elapsed: time.Since(start), SetUp: a.report.Steps(),
		Results: outcome.Results, Warnings: a.report.Warnings(), Findings: outcome.Findings,
	}
	a.report.Findings(run.Findings)
	if reaction := report.ReactionTime(run.Results); reaction != "" {
		a.report.Emit(event.Note{Text: reaction})
	}
	failed := event.AnyFailed(run.Results)
	err = errors.Join(err, writeReports(flags.artifacts, outcome, run))
	if flags.artifacts != "" || failed || run.Coverage != nil || run.Permissions != nil {
		err = errors.Join(err, a.writeInsight(folder, run))
	}
	if a.report.Summary(run.Results, run.Elapsed); err == nil && failed {
		return exitStatus(exitFailed)
	}
	return err
}

// enterKey returns a function that waits for a line, the end of input, or an interrupt.
func enterKey(keyboard io.Reader) func(context.Context) {
	lines := bufio.NewReader(keyboard)
	return func(ctx context.Context) {
		entered := make(chan struct{})
		go func() {
			_, _ = lines.ReadString('\n')
			close(entered)
		}()
		select {
		case <-entered:
		case <-ctx.Done():
		}
	}
}

func (a *app) listTests(manager environment.Manager, dir string, selection testrun.Selection) error {
	suites, err := testrun.List(manager, dir, selection)
	if err != nil {
		return err
	}
	var rows [][]string
	for _, s := range suites {
		for _, test := range s.Tests() {
			row := []string{test.Name, input.Position{File: test.File, Line: test.Line}.String()}
			if test.Skipped {
				row = append(row, "skipped")
			}
			rows = append(rows, row)
		}
	}
	a.report.Table(rows)
	return nil
}
