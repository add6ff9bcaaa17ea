package explore

import (
	"fmt"
	"slices"
	"strings"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/api/faults"
	"github.com/seatrial/seatrial/internal/explore/lab"
	"github.com/seatrial/seatrial/internal/explore/trial"
	"github.com/seatrial/seatrial/internal/explore/workload"
	"github.com/seatrial/seatrial/internal/explore/world"
	"github.com/seatrial/seatrial/internal/project"
	"github.com/seatrial/seatrial/internal/secret"
)

// How much of a finding is told in its few lines. Its page has all of the writes.
const (
	shownDifferences = 5
	shownWrites      = 5
)

// describe tells a finding, with secrets masked.
func (s *session) describe(of *subject, found evidence) event.Bug {
	mask := s.mask
	t := found.shown()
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
	bug.LastWrites = lastWrites(bug.Failing, found.wrong[0].Object)
	// What an operator copies into a Secret is no secret for that, and the steps could not be replayed without it.
	var variables secret.Set
	project.AddSecretVariables(&variables, s.pool.Variables())
	bug.Replay = encodeFinding(of.Workload, t, found.wrong, bug.Summary, variables.Mask)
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
		masked := event.Change{Path: mask(change.Path), Before: mask(change.Before), After: mask(change.After)}
		described.Changes = append(described.Changes, masked)
	}
	return described
}

// lastWrites keeps the write that a fault was aimed at, and the deletion of an object that is wrong, however early those were.
func lastWrites(run []event.RunStep, object workload.Ref) []string {
	var lines []string
	var kept []bool
	for i, step := range run {
		for _, write := range step.Writes {
			line := fmt.Sprintf("in step %d: %s", i+1, summarize(write))
			if !slices.Contains(lines, line) && !isIdleDeletion(write) {
				isDeletion := i == len(run)-1 && write.Text == faults.Delete+" "+object.String()
				lines, kept = append(lines, line), append(kept, write.Fault || isDeletion)
			}
		}
	}
	var last []string
	for i, line := range lines {
		if kept[i] || i >= len(lines)-shownWrites {
			last = append(last, line)
		}
	}
	return last
}

// isIdleDeletion is true of an object that is gone already, which many operators delete in every pass.
func isIdleDeletion(write event.RunWrite) bool {
	return strings.HasPrefix(write.Text, faults.Delete+" ") && strings.HasSuffix(write.Text, "(refused: 404 Not Found)")
}

func summarize(write event.RunWrite) string {
	switch len(write.Changes) {
	case 0:
		return write.Text
	case 1:
		return write.Text + ": " + write.Changes[0].String()
	}
	shortest := slices.MinFunc(write.Changes, func(a, b event.Change) int { return len(a.String()) - len(b.String()) })
	return fmt.Sprintf("%s: %s, and %d more", write.Text, shortest, len(write.Changes)-1)
}
