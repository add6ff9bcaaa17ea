package cli

import (
	"bufio"
	"context"
	"errors"
	"io"

	"github.com/spf13/cobra"

	"github.com/seatrial/seatrial/internal/environment"
	"github.com/seatrial/seatrial/internal/project/input"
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
  seatrial test --kubernetes 1.34,1.37 # run them on two versions of Kubernetes
  seatrial test examples/peerpods --provider kind`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) > 1 && len(flags.TestDirs) > 0 {
				return errors.New("DIR is one project's folder; name several folders of tests with --test-dir")
			}
			if flags.Clusters > 1 && (flags.watch || flags.pause) {
				return errors.New("--watch and --pause-on-failure work on one cluster, so they do not go with --clusters")
			}
			return flags.checkWatch(a.project.varFiles)
		},
		ValidArgsFunction: cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs),
		RunE: func(command *cobra.Command, args []string) error {
			flags.Kubernetes = a.project.versions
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
		return flags.refuse(err)
	}
	dir := folder(args)
	// --test-dir replaces the suites, so the argument can only be the project.
	if len(flags.TestDirs) == 0 {
		dir, flags.Pick.Paths, err = locateTests(manager, args)
		if err != nil {
			return flags.refuse(err)
		}
	}
	if flags.watch {
		return a.watch(ctx, manager, dir, flags)
	}
	if err := flags.complete(); err != nil {
		return flags.refuse(err)
	}
	for _, warning := range flags.warnings {
		a.report.Emit(warning)
	}
	if flags.list {
		return a.listTests(ctx, manager, dir, flags.Selection)
	}
	outliveClosedOutput()
	run := a.test(ctx, manager.Home, dir, flags, func(options testrun.TestOptions) (testrun.Outcome, error) {
		return testrun.Test(ctx, manager, dir, options)
	})
	if run.Err() != nil {
		a.report.Error(run.Err())
	}
	return exitStatusOf(run)
}

// refuse returns an error that keeps a run from starting. It first removes the reports of an earlier run.
func (f *testFlags) refuse(err error) error {
	if f.artifacts == "" || f.list {
		return err
	}
	return errors.Join(err, clearArtifacts(f.artifacts, f.Checks))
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

func (a *app) listTests(ctx context.Context, manager environment.Manager, dir string, selection testrun.Selection) error {
	suites, err := testrun.List(ctx, manager, dir, selection)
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
