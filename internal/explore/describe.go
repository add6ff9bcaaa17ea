package explore

import (
	"fmt"
	"slices"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/api/faults"
	"github.com/seatrial/seatrial/internal/explore/lab"
	"github.com/seatrial/seatrial/internal/explore/trial"
	"github.com/seatrial/seatrial/internal/explore/world"
)

// How much of a finding is told in its few lines. Its page has all of the writes.
const (
	shownDifferences = 5
	shownWrites      = 5
)

// describe tells a finding, with secrets masked.
func describe(of *subject, found evidence, mask func(string) string) event.Bug {
	t := found.trial.UpTo(max(found.stoppedAt(), 0))
	bug := event.Bug{ID: found.wrong[0].ID(), Kind: string(t.Kind), Workload: of.Name, Summary: mask(found.wrong[0].Text)}
	for i := range t.Steps {
		bug.Steps = append(bug.Steps, mask(t.Steps.Describe(i)))
	}
	if t.Focus() >= 0 {
		bug.Summary += "; after: " + mask(t.Describe())
	} else if t.Varied != "" {
		bug.Summary += "; with " + mask(t.Varied)
	}
	if t.Varied != "" {
		bug.Workload += ", with " + mask(t.Varied)
	}
	for _, symptom := range found.wrong {
		if text := mask(symptom.Text); !slices.Contains(bug.Differences, text) {
			bug.Differences = append(bug.Differences, text)
		}
	}
	if more := len(bug.Differences) - shownDifferences; more > 1 {
		bug.Differences = append(bug.Differences[:shownDifferences], fmt.Sprintf("and %d more", more))
	}
	bug.Failing, bug.Reference = describeRun(found.Outcome, mask), describeRun(found.control, mask)
	if reference := of.reference.Load(); bug.Reference == nil && reference != nil && t.Kind != trial.Plain {
		bug.Reference = describeRun(*reference, mask)
	}
	bug.LastWrites = lastWrites(bug.Failing)
	bug.Replay = encodeFinding(of.Workload, t, found.wrong, bug.Summary, mask)
	return bug
}

func describeRun(run lab.Outcome, mask func(string) string) []event.RunStep {
	var steps []event.RunStep
	for i := range run.Steps {
		step := event.RunStep{Step: mask(run.Steps.Describe(i))}
		for _, write := range run.Log {
			if write.Step == i && write.Actor == faults.Operator {
				step.Writes = append(step.Writes, describeWrite(write, mask))
			}
		}
		steps = append(steps, step)
	}
	return steps
}

func describeWrite(write world.Write, mask func(string) string) event.RunWrite {
	described := event.RunWrite{Text: mask(write.String()), Fault: write.Fault != ""}
	for _, change := range write.Changes {
		described.Changes = append(described.Changes, event.Change{Path: mask(change.Path), Before: mask(change.Before), After: mask(change.After)})
	}
	return described
}

// lastWrites keeps the write that a fault was aimed at, however early that was.
func lastWrites(run []event.RunStep) []string {
	var writes []event.RunWrite
	var steps []int
	for i, step := range run {
		writes, steps = append(writes, step.Writes...), append(steps, slices.Repeat([]int{i + 1}, len(step.Writes))...)
	}
	var lines []string
	for i, write := range writes {
		if i < len(writes)-shownWrites && !write.Fault {
			continue
		}
		line := fmt.Sprintf("in step %d: %s", steps[i], write.Text)
		if len(write.Changes) > 0 {
			line += ": " + write.Changes[0].String()
		}
		if len(write.Changes) > 1 {
			line += fmt.Sprintf(", and %d more", len(write.Changes)-1)
		}
		lines = append(lines, line)
	}
	return lines
}
