package report

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/project/input"
)

// Part is the run of one folder of artifacts.
type Part struct {
	Dir string
	Run
}

// Merge joins runs into one, but for their coverage and permissions. It fails unless they are all the
// shards of one run, or unsharded runs of different tests. Each version of Kubernetes is taken by itself.
func Merge(parts []Part) (Run, error) {
	if err := checkParts(parts); err != nil {
		return Run{}, err
	}
	merged := Run{Project: parts[0].Project, Started: parts[0].Started}
	var timelines [][]event.TimelineEntry
	var end time.Time
	byShard := func(a, b Part) int { return cmp.Compare(a.Shard.Index, b.Shard.Index) }
	for _, part := range slices.SortedStableFunc(slices.Values(parts), byShard) {
		if part.Started.Before(merged.Started) {
			merged.Started = part.Started
		}
		if own := part.Started.Add(part.Elapsed); own.After(end) {
			end = own
		}
		for _, step := range part.SetUp {
			step.Name += " (" + input.Display(part.Dir) + ")"
			merged.SetUp = append(merged.SetUp, step)
		}
		merged.Results = append(merged.Results, part.Results...)
		merged.Warnings = union(merged.Warnings, part.Warnings)
		merged.Stubs, merged.Kubernetes = union(merged.Stubs, part.Stubs), union(merged.Kubernetes, part.Kubernetes)
		merged.err = errors.Join(merged.err, part.err)
		timelines = append(timelines, part.Timeline())
	}
	merged.Warnings = append(merged.Warnings, codeWarnings(parts)...)
	merged.Elapsed = end.Sub(merged.Started)
	merged.Timeline = func() []event.TimelineEntry { return event.JoinTimelines(timelines...) }
	slices.Sort(merged.Stubs)
	slices.Sort(merged.Kubernetes)
	groupBySuite(merged.Results)
	if len(merged.Kubernetes) == 1 {
		for i := range merged.Results {
			merged.Results[i].Kubernetes = ""
		}
	}
	return merged, nil
}

// codeWarnings are no errors, since `prepare` may generate other code in each shard.
func codeWarnings(parts []Part) []event.Warning {
	var warnings []event.Warning
	for _, part := range parts[1:] {
		if first := parts[0]; part.Shard.Code != "" && first.Shard.Code != "" && part.Shard.Code != first.Shard.Code {
			warnings = append(warnings, event.Warning{Text: fmt.Sprintf(
				"%s and %s have tested different source code; if one is left from an earlier run, run that shard again",
				input.Display(first.Dir), input.Display(part.Dir))})
		}
	}
	return warnings
}

func union[T comparable](all, more []T) []T {
	for _, item := range more {
		if !slices.Contains(all, item) {
			all = append(all, item)
		}
	}
	return all
}

func groupBySuite(results []event.Result) {
	places := map[string]int{}
	for _, result := range results {
		places[result.Suite] = cmp.Or(places[result.Suite], len(places)+1)
	}
	slices.SortStableFunc(results, func(a, b event.Result) int {
		return cmp.Or(cmp.Compare(a.Kubernetes, b.Kubernetes), cmp.Compare(places[a.Suite], places[b.Suite]))
	})
}

func checkParts(parts []Part) error {
	byVersion := map[string][]ShardAt{}
	for _, part := range parts {
		if part.Shard.Count == 0 && part.Project != parts[0].Project && part.Project != "" && parts[0].Project != "" {
			return differentRuns(parts[0].Dir, part.Dir, fmt.Sprintf("the projects are %s and %s", parts[0].Project, part.Project))
		}
		versions := strings.Join(part.Kubernetes, ", ")
		byVersion[versions] = append(byVersion[versions], ShardAt{part.Dir, part.Shard})
	}
	// A run that ended before its cluster started may stand for any shard, and fails the merged run in any case.
	mayLack := slices.ContainsFunc(parts, func(part Part) bool { return part.err != nil })
	for _, versions := range slices.Sorted(maps.Keys(byVersion)) {
		if versions == "" && mayLack {
			continue
		}
		if err := CheckShards(byVersion[versions], mayLack); err != nil {
			return err
		}
	}
	return checkOverlap(parts)
}

// ShardAt is the shard whose artifacts are in a folder.
type ShardAt struct {
	Dir string
	event.Shard
}

// CheckShards fails unless all are of one division, each is there once and, but for mayLack, none is missing.
func CheckShards(shards []ShardAt, mayLack bool) error {
	first, seen := shards[0], map[int]string{}
	for _, shard := range shards {
		switch earlier, isRepeated := seen[shard.Index]; {
		case (shard.Count == 0) != (first.Count == 0):
			return differentRuns(first.Dir, shard.Dir, "only one of them is a shard")
		case shard.Count != first.Count:
			return differentRuns(first.Dir, shard.Dir, fmt.Sprintf("their --shard-count is %d and %d", first.Count, shard.Count))
		case shard.Division != first.Division:
			return differentRuns(first.Dir, shard.Dir, "they have other tests, or have divided them in other ways")
		case isRepeated && shard.Count > 0:
			return differentRuns(earlier, shard.Dir, fmt.Sprintf("both are shard %d", shard.Index))
		}
		seen[shard.Index] = shard.Dir
	}
	for index := range first.Count {
		if _, found := seen[index]; !found && !mayLack {
			return input.Errorf(input.Position{}, "shard %d of the %d that %s belongs to is missing, so its tests would pass unseen; "+
				"name its folder too", index, first.Count, input.Display(first.Dir))
		}
	}
	return nil
}

// checkOverlap is for runs that are not shards. Checks and the run itself may report under one name in each.
func checkOverlap(parts []Part) error {
	seen := map[[4]string]int{}
	for i, part := range parts {
		for _, result := range part.Results {
			key := [4]string{result.Kubernetes, result.Suite, result.Class, result.Name}
			if earlier, found := seen[key]; found && earlier != i && part.Shard.Count == 0 && result.File != "" {
				return differentRuns(parts[earlier].Dir, part.Dir, fmt.Sprintf("both have the test %q", result.Name))
			}
			seen[key] = i
		}
	}
	return nil
}

func differentRuns(a, b, why string) error {
	return input.Errorf(input.Position{}, "%s and %s are of different runs: %s; name each shard of one run once",
		input.Display(a), input.Display(b), why)
}

// MergeExplorations joins those of shards. Of the findings with one ID it keeps the shortest.
func MergeExplorations(all []event.Exploration) event.Exploration {
	merged := event.Exploration{Project: all[0].Project, Seed: all[0].Seed, Trials: map[string]int{}, NotTried: map[string]int{}}
	byID := map[string]event.Bug{}
	var medians []time.Duration
	for _, e := range all {
		// Each shard has all the workloads.
		merged.Elapsed, merged.Workloads = max(merged.Elapsed, e.Elapsed), max(merged.Workloads, e.Workloads)
		merged.WorkloadsLeft = max(merged.WorkloadsLeft, e.WorkloadsLeft)
		merged.RecordingCut, merged.Interrupted = merged.RecordingCut || e.RecordingCut, merged.Interrupted || e.Interrupted
		merged.Void, merged.Unconfirmed, merged.Pending = merged.Void+e.Void, merged.Unconfirmed+e.Unconfirmed, merged.Pending+e.Pending
		merged.Notes, merged.LeftOut = union(merged.Notes, e.Notes), union(merged.LeftOut, e.LeftOut)
		medians = append(medians, e.MedianTrial)
		for kind, count := range e.Trials {
			merged.Trials[kind] += count
		}
		for kind, count := range e.NotTried {
			merged.NotTried[kind] += count
		}
		for _, bug := range e.Findings {
			if known, isKnown := byID[bug.ID]; !isKnown || len(bug.Replay) < len(known.Replay) {
				byID[bug.ID] = bug
			}
		}
	}
	merged.MedianTrial = slices.Sorted(slices.Values(medians))[len(medians)/2]
	for _, id := range slices.Sorted(maps.Keys(byID)) {
		merged.Findings = append(merged.Findings, byID[id])
	}
	return merged
}
