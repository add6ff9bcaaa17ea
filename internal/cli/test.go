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
	command := &cobra.Command{
		Use:   "test [DIR | TESTS...]",
		Short: "Run the tests, on the project's environment if it is up, else on a throwaway one",
		Long: `Runs the tests of the project in DIR, or only those in some of its folders or files.
An environment that is up is first brought up to date. Otherwise one is started,
which ends with the command.`,
		Example: `  seatrial test                        # all tests of the project in this folder
  seatrial test tests/e2e/scaling      # only the tests beneath one of its folders
  seatrial test --run 'scale|upgrade'  # only the tests whose names match
  seatrial test --watch                # rebuild, roll the pods and test again on each save
  seatrial test --artifacts out        # write reports, as for CI
  seatrial test examples/peerpods --provider kind`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) > 1 && len(flags.TestDirs) > 0 {
				return errors.New("DIR is one project's folder; name several folders of tests with --test-dir")
			}
			return flags.checkWatch(a.project.varFiles)
		},
		ValidArgsFunction: cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs),
		RunE: func(command *cobra.Command, args []string) error {
			return a.runTestCommand(command.Context(), args, flags)
		},
	}
	flags.register(command.Flags())
	command.SetUsageFunc(groupedUsage(TestFlagGroups()))
	return command
}

func (a *app) runTestCommand(ctx context.Context, args []string, flags testFlags) error {
	if flags.noColour {
		a.report.NoColour()
	}
	if flags.quiet {
		a.report.Quiet()
	}
	if !flags.Verbose {
		a.report.HideUnchanged()
	}
	manager, err := a.manager()
	if err != nil {
		return err
	}
	dir := folder(args)
	// --test-dir replaces the suites, so the argument can only be the project.
	if len(flags.TestDirs) == 0 {
		dir, flags.Pick.Paths, err = locateTests(manager, args)
		if err != nil {
			return err
		}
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
}

// test calls runTests, and prints and writes the reports of that run.
func (a *app) test(home state.Home, dir string, flags testFlags, runTests func(testrun.TestOptions) (testrun.Outcome, error)) error {
	outputDir := flags.artifacts
	if outputDir == "" {
		outputDir = home.RunDir()
		flags.Checks.EvidenceDir = outputDir
	} else {
		if err := clearArtifacts(outputDir, flags.Checks); err != nil {
			return err
		}
		flags.Checks.EvidenceDir = filepath.Join(outputDir, evidenceFolder)
	}
	if flags.pause {
		flags.Resume = enterKey(os.Stdin)
	}
	start := time.Now()
	outcome, err := runTests(flags.TestOptions)
	if len(outcome.Results) == 0 {
		return err
	}
	// A run that was cut short still reports the results that it has.
	project, _ := config.Resolve(dir)
	run := report.Run{
		Project:  filepath.Base(project),
		Started:  start,
		Elapsed:  time.Since(start),
		SetUp:    a.report.Steps(),
		Results:  outcome.Results,
		Warnings: a.report.Warnings(),
		Findings: outcome.Findings,
	}
	a.report.Findings(run.Findings)
	if reaction := report.ReactionTime(run.Results); reaction != "" {
		a.report.Emit(event.Note{Text: reaction})
	}
	failed := event.AnyFailed(run.Results)
	err = errors.Join(err, writeReports(flags.artifacts, outcome, run))
	if flags.artifacts != "" || failed || run.Coverage != nil || run.Permissions != nil {
		err = errors.Join(err, a.writeFindings(outputDir, run))
	}
	a.report.Summary(run.Results, run.Elapsed)
	if err != nil {
		return err
	}
	if failed {
		return exitStatus(exitFailed)
	}
	return nil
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
