package cli

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/check/coverage"
	"github.com/seatrial/seatrial/internal/check/rbac"
	"github.com/seatrial/seatrial/internal/project/input"
	"github.com/seatrial/seatrial/internal/report"
	"github.com/seatrial/seatrial/internal/state"
	"github.com/seatrial/seatrial/internal/testrun"
)

type mergeFlags struct {
	artifacts string
	coverMin  float64
}

func (a *app) reportCommand() *cobra.Command {
	var flags mergeFlags
	merge := &cobra.Command{
		Use:   "merge FOLDER... --artifacts FOLDER",
		Short: "Join the artifacts of shards, and exit as one run of them all would",
		Long: `Joins what "test" and "explore" have written with --artifacts: JUnit, JSON, the page, the
state of failed tests, coverage, permissions and findings. Every shard must be there.`,
		Args: cobra.MinimumNArgs(1),
		RunE: func(_ *cobra.Command, folders []string) error { return a.merge(folders, flags) },
	}
	merge.Flags().StringVar(&flags.artifacts, "artifacts", "", "write the joined artifacts into `FOLDER`")
	merge.Flags().Func("cover-min", "fail if the joined coverage is below `PERCENT`", setPercent(&flags.coverMin))
	command := &cobra.Command{Use: "report", Short: "Work with the artifacts of runs", Args: cobra.NoArgs, RunE: showHelp}
	command.AddCommand(merge)
	return command
}

func (a *app) merge(folders []string, flags mergeFlags) error {
	if flags.artifacts == "" {
		return input.Errorf(input.Position{}, "name the folder to write to, with --artifacts")
	}
	if slices.ContainsFunc(folders, func(folder string) bool { return sameFile(folder, flags.artifacts) }) {
		return input.Errorf(input.Position{File: flags.artifacts}, "this is one of the folders to merge; give --artifacts another")
	}
	tested, explored, err := sortArtifacts(folders)
	var run report.Run
	var exploration event.Exploration
	if err == nil && len(tested) > 0 {
		run, err = mergeRuns(tested, flags.coverMin)
	}
	if err == nil && len(explored) > 0 {
		exploration, err = mergeExplorations(explored)
	}
	// An earlier merge's verdict must not pass for this one's.
	if state.Exists(flags.artifacts) || err == nil {
		stale := check.Options{RBAC: run.Permissions != nil}
		err = errors.Join(err, clearArtifacts(flags.artifacts, stale), forgetExploration(flags.artifacts))
	}
	if err != nil {
		return err
	}
	var statuses []error
	if len(tested) > 0 {
		statuses = append(statuses, a.publishMerged(flags.artifacts, run))
	}
	if len(explored) > 0 {
		statuses = append(statuses, a.publishExploration(".", flags.artifacts, exploration, nil))
	}
	return errors.Join(statuses...)
}

// sortArtifacts returns the folders that `test` has written to, and those of `explore`.
func sortArtifacts(folders []string) (tested, explored []string, err error) {
	for i, folder := range folders {
		if slices.ContainsFunc(folders[:i], func(earlier string) bool { return sameFile(earlier, folder) }) {
			return nil, nil, input.Errorf(input.Position{File: folder}, "this folder is named twice; name each once")
		}
		if !state.Exists(folder) {
			return nil, nil, input.Errorf(input.Position{File: folder},
				"there is no such folder; name one that a shard was given as --artifacts")
		}
		hasReport, hasExploration := state.Exists(filepath.Join(folder, jsonFile)), state.Exists(filepath.Join(folder, explorationJSON))
		if !hasReport && !hasExploration {
			return nil, nil, input.Errorf(input.Position{File: folder},
				"this has neither %s nor %s; name the folder that a shard was given as --artifacts", jsonFile, explorationJSON)
		}
		if hasReport {
			tested = append(tested, folder)
		}
		if hasExploration {
			explored = append(explored, folder)
		}
	}
	return tested, explored, nil
}

// readPart does without the details, which an earlier seatrial did not write.
func readPart(folder string) (report.Part, error) {
	run, err := report.ReadJSON(filepath.Join(folder, jsonFile))
	if err != nil {
		return report.Part{}, err
	}
	if details := filepath.Join(folder, detailsFile); state.Exists(details) {
		err = report.ReadDetails(details, &run)
	} else if state.Exists(filepath.Join(folder, coverFile)) {
		run.Coverage = &event.Coverage{}
	}
	for i, result := range run.Results {
		if result.Evidence != "" {
			run.Results[i].Evidence = filepath.Join(folder, evidenceFolder, filepath.Base(result.Evidence))
		}
	}
	return report.Part{Dir: folder, Run: run}, err
}

func mergeRuns(folders []string, coverMin float64) (report.Run, error) {
	var parts []report.Part
	var profiles []string
	var permissions []event.Permissions
	isCutShort := false
	for _, folder := range folders {
		part, err := readPart(folder)
		if err != nil {
			return report.Run{}, err
		}
		parts, permissions = append(parts, part), append(permissions, part.Permissions...)
		if part.Coverage != nil {
			profiles = append(profiles, filepath.Join(folder, coverFile))
		}
		isPartial := func(p event.Permissions) bool { return p.OnlyDenials }
		isCutShort = isCutShort || part.Err() != nil || len(part.Permissions) == 0 || slices.ContainsFunc(part.Permissions, isPartial)
	}
	run, err := report.Merge(parts)
	if err != nil {
		return run, err
	}
	if run.Permissions, err = rbac.Merge(permissions); err != nil {
		return run, err
	}
	if isCutShort && len(permissions) > 0 {
		run.Permissions = event.OnlyDenials(run.Permissions)
		run.Warnings = append(run.Warnings, event.Warning{Text: "not every run has judged the permissions, so there are no minimal roles"})
	}
	var judged check.Report
	err = coverage.Merge(profiles, coverMin, &judged)
	run.Coverage, run.Results = judged.Coverage, append(run.Results, judged.Failed...)
	return run, err
}

func (a *app) publishMerged(artifacts string, run report.Run) error {
	for i, result := range run.Results {
		var err error
		if run.Results[i].Evidence, err = copyEvidence(result.Evidence, artifacts); err != nil {
			return err
		}
		if result.Verdict == event.Failed {
			a.report.Emit(event.TestFinished{Result: run.Results[i]})
		}
	}
	for _, warning := range run.Warnings {
		a.report.Emit(warning)
	}
	a.report.Findings(run.Findings)
	run = a.publish(artifacts, artifacts, testrun.Outcome{Results: run.Results}, run)
	a.report.Summary(run)
	if run.Err() != nil {
		a.report.Error(run.Err())
	}
	return exitStatusOf(run)
}

// copyEvidence returns the copy's path, or "" if there is no such folder.
func copyEvidence(source, artifacts string) (string, error) {
	if !state.Exists(source) {
		return "", nil
	}
	target := filepath.Join(artifacts, evidenceFolder, filepath.Base(source))
	for n := 2; state.Exists(target); n++ {
		target = filepath.Join(artifacts, evidenceFolder, fmt.Sprintf("%s-%d", filepath.Base(source), n))
	}
	return target, os.CopyFS(target, os.DirFS(source))
}

func mergeExplorations(folders []string) (event.Exploration, error) {
	var all []event.Exploration
	var shards []report.ShardAt
	for _, folder := range folders {
		e, err := report.ReadExploration(filepath.Join(folder, explorationJSON), filepath.Join(folder, explorationDetails))
		if err != nil {
			return e, err
		}
		all, shards = append(all, e), append(shards, report.ShardAt{Dir: folder, Shard: e.Shard})
	}
	return report.MergeExplorations(all), report.CheckShards(shards, false)
}
