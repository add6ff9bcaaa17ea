package cli

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/environment"
	"github.com/seatrial/seatrial/internal/explore"
	"github.com/seatrial/seatrial/internal/explore/trial"
	"github.com/seatrial/seatrial/internal/project/input"
	"github.com/seatrial/seatrial/internal/report"
	"github.com/seatrial/seatrial/internal/testrun"
)

type exploreFlags struct {
	explore.Options
	artifacts, replay string
}

func (a *app) exploreCommand() *cobra.Command {
	flags := exploreFlags{Options: explore.Options{Budget: 10 * time.Minute, RunTests: testrun.Observe}}
	command := a.onFolder(&cobra.Command{
		Use:   "explore [DIR]",
		Short: "Hunt for the bugs that no test looks for, on throwaway clusters",
		Long: `Replays what the tests and samples of the project in DIR do, while it kills the operator,
fails its writes, shows it old states and varies its resources. Whatever then differs
from an undisturbed run is confirmed on a fresh cluster, shrunk, and reported.`,
		Example: `  seatrial explore --artifacts out              # ten minutes; writes out/findings/ID
  seatrial explore --budget 2m --only kill,error
  seatrial explore --stub-images                # without the operands' real images
  seatrial explore --replay out/findings/ID     # exits 1 while the bug is there`,
	}, func(ctx context.Context, manager environment.Manager, dir string) error {
		outliveClosedOutput()
		if flags.replay != "" {
			return a.replay(ctx, manager, dir, flags.replay)
		}
		return a.explore(ctx, manager, dir, flags)
	})
	flags.register(command.Flags())
	for _, name := range []string{"budget", "seed", "only", "parallel", "shard-count", "shard-index"} {
		command.MarkFlagsMutuallyExclusive("replay", name)
	}
	return command
}

func (f *exploreFlags) register(flags *pflag.FlagSet) {
	flags.Func("budget", "search for this `TIME` once the first cluster is ready (default 10m)", func(text string) (err error) {
		f.Budget, err = parseDuration(text, time.Second)
		return err
	})
	flags.Int64Var(&f.Seed, "seed", 1, "order equally likely trials by the number `N`")
	var names []string
	for _, kind := range trial.Kinds() {
		names = append(names, string(kind))
	}
	flags.Func("only", "run only these `KINDS` of trial: "+strings.Join(names, ", "), func(list string) error {
		for name := range strings.SplitSeq(list, ",") {
			var kind trial.Kind
			if err := setChoice(&kind, names)(strings.TrimSpace(name)); err != nil {
				return err
			}
			f.Only = append(f.Only, kind)
		}
		return nil
	})
	flags.Func("parallel", "run `N` trials at once, each on its own cluster (default: by cores and memory)", setCount(&f.Parallel, 1))
	flags.Func("shard-count", "split the trials into `N` shards", setCount(&f.Shard.Count, 0))
	flags.Func("shard-index", "run shard `N`, counting from 0", setCount(&f.Shard.Index, 0))
	flags.BoolVarP(&f.Verbose, "verbose", "v", false, "say how each trial has ended")
	flags.StringVar(&f.artifacts, "artifacts", "", "write explore.json, explore.html and findings/ID to `FOLDER`")
	flags.Func("replay", "run only the finding in `FOLDER`", func(folder string) error {
		if f.replay = folder; folder == "" {
			return errors.New("name a finding's folder, as findings/ID")
		}
		return nil
	})
}

func (a *app) explore(ctx context.Context, manager environment.Manager, dir string, flags exploreFlags) error {
	if err := checkShard(flags.Shard); err != nil {
		return err
	}
	output := flags.artifacts
	if output == "" {
		output = manager.Home.RunDir()
	} else if err := checkWritable(output); err != nil {
		return err
	}
	exploration, err := explore.Search(ctx, manager, dir, flags.Options)
	if exploration.Project == "" || err != nil && ctx.Err() == nil && len(exploration.Findings) == 0 {
		return errors.Join(err, forgetExploration(flags.artifacts))
	}
	exploration.Interrupted = exploration.Interrupted || ctx.Err() != nil
	return a.publishExploration(dir, output, exploration, err)
}

// publishExploration takes the error that has ended the search, if one has, and returns the exit status.
func (a *app) publishExploration(dir, output string, exploration event.Exploration, err error) error {
	for _, bug := range exploration.Findings {
		a.report.Bug(bug)
	}
	a.report.Remarks(exploration)
	page, writeErr := writeExploration(output, exploration)
	if writeErr == nil {
		a.report.Emit(event.Note{Text: "wrote " + input.Display(page)})
	}
	if failing := exploration.Failing(); len(failing) > 0 && writeErr == nil {
		a.report.Emit(event.Note{Text: "run one again with: " + replayCommand(dir, findingDir(output, failing[0].ID))})
	}
	if err := errors.Join(err, writeErr); err != nil && !exploration.Interrupted {
		a.report.Error(err)
	}
	a.report.Line(report.ExplorationSummary(exploration))
	switch {
	case exploration.Interrupted:
		return exitStatus(exitInterrupted)
	case len(exploration.Failing()) > 0:
		return exitStatus(exitFailed)
	case err != nil || writeErr != nil:
		return exitStatus(exitSetUp)
	}
	return nil
}

func (a *app) replay(ctx context.Context, manager environment.Manager, dir, folder string) error {
	replayed, err := explore.Replay(ctx, manager, dir, folder)
	if err != nil {
		return err
	}
	if replayed.Bug != nil {
		a.report.Bug(*replayed.Bug)
		a.report.Line(replayed.ID + " is still there")
		return exitStatus(exitFailed)
	}
	a.report.Line(strings.TrimSuffix(replayed.ID+" is gone; "+replayed.Remark, "; "))
	return nil
}
