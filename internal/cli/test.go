package cli

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/seatrial/seatrial/internal/env"
	"github.com/seatrial/seatrial/internal/event"
	"github.com/seatrial/seatrial/internal/input"
	"github.com/seatrial/seatrial/internal/report"
	"github.com/seatrial/seatrial/internal/suite"
)

type testFlags struct {
	artifacts string
	list      bool
	options   suite.Options
}

func (a *app) testCommand() *cobra.Command {
	var flags testFlags
	command := a.onFolder(&cobra.Command{
		Use:   "test [DIR]",
		Short: "Run the tests, on the folder's environment if it is up, else on a throwaway one",
	}, func(ctx context.Context, runner env.Runner, dir string) error {
		if flags.list {
			return a.listTests(dir)
		}
		return a.test(ctx, runner, dir, flags)
	})
	command.Flags().StringVar(&flags.artifacts, "artifacts", "", "write junit.xml into `FOLDER`")
	command.Flags().BoolVar(&flags.list, "list", false, "validate and list the tests, with no cluster")
	command.Flags().IntVar(&flags.options.Parallel, "parallel", 0, "run up to `N` tests at once (default 8, or the number of cores if more)")
	return command
}

func (a *app) test(ctx context.Context, runner env.Runner, dir string, flags testFlags) error {
	if flags.options.Parallel < 0 {
		return input.Errorf(input.Position{}, "--parallel must be 1 or more, not %d", flags.options.Parallel)
	}
	junit, err := clearReport(flags.artifacts)
	if err != nil {
		return err
	}
	start := time.Now()
	results, err := runner.Test(ctx, dir, flags.options)
	if len(results) == 0 {
		return err
	}
	a.report.Summary(results, time.Since(start))
	if junit != "" {
		err = errors.Join(err, report.WriteJUnit(junit, results))
	}
	if err == nil && slices.ContainsFunc(results, func(r event.Result) bool { return r.Verdict == event.Failed }) {
		return exitStatus(exitFailed)
	}
	return err
}

// clearReport returns the report's path. An earlier run's is removed, so that it
// cannot stand in for a run that never reached its tests.
func clearReport(artifacts string) (string, error) {
	if artifacts == "" {
		return "", nil
	}
	path := filepath.Join(artifacts, "junit.xml")
	err := os.MkdirAll(artifacts, 0o777)
	if err == nil {
		err = os.Remove(path)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", input.Errorf(input.Position{File: artifacts}, "cannot use this for --artifacts: %v; name a folder that you may write to", input.Cause(err))
	}
	return path, nil
}

func (a *app) listTests(dir string) error {
	suites, err := env.List(dir)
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
