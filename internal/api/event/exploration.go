package event

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
)

// Exploration is what `seatrial explore` has done and found. Its texts have secrets masked.
type Exploration struct {
	Project string
	Seed    int64
	Shard   Shard
	Elapsed time.Duration
	// Workloads counts those whose reference has repeated, and WorkloadsLeft those that there was no time for.
	Workloads, WorkloadsLeft int
	// RecordingCut says that not all tests were run to record their workloads.
	RecordingCut bool
	// Trials and NotTried count by kind. Void trials, whose fault or change did not come about, are in neither.
	Trials, NotTried map[string]int
	Void             int
	MedianTrial      time.Duration
	// Unconfirmed counts the suspicions that a fresh cluster did not bear out, and Pending those that were still to be checked.
	Unconfirmed, Pending int
	Findings             []Bug
	// Notes are differences that may be deliberate.
	Notes []string
	// LeftOut says why workloads could not be used.
	LeftOut     []string
	Interrupted bool
}

// TrialCount is the number of trials that were judged.
func (e Exploration) TrialCount() int {
	count := 0
	for _, trials := range e.Trials {
		count += trials
	}
	return count
}

// Failing returns the findings that are not accepted.
func (e Exploration) Failing() []Bug {
	var failing []Bug
	for _, bug := range e.Findings {
		if bug.Accepted == "" {
			failing = append(failing, bug)
		}
	}
	return failing
}

// Bug is one finding of `seatrial explore`.
type Bug struct {
	ID string
	// Kind is that of the trial which shows it, and AlsoShownBy counts the other trials by kind.
	Kind        string
	AlsoShownBy map[string]int
	Summary     string
	Workload    string
	// Accepted is the reason that seatrial.yaml gives.
	Accepted string
	Shrunk   bool

	Steps, Differences, LastWrites []string
	// Reference and Failing are the two runs, step by step.
	Reference, Failing []RunStep
	// Replay is the text of the file that `--replay` reads.
	Replay []byte
}

// Story tells in a few lines what was done, what is wrong, and what the operator did last.
func (b Bug) Story() string {
	lines := []string{"what was done:"}
	for i, step := range b.Steps {
		lines = append(lines, fmt.Sprintf("  %d. %s", i+1, step))
	}
	lines = append(lines, "what is wrong:")
	for _, difference := range b.Differences {
		lines = append(lines, "  "+difference)
	}
	if len(b.LastWrites) > 0 {
		lines = append(lines, "the operator's last writes:")
	}
	for _, write := range b.LastWrites {
		lines = append(lines, "  "+write)
	}
	var others []string
	for _, kind := range slices.Sorted(maps.Keys(b.AlsoShownBy)) {
		others = append(others, fmt.Sprintf("%s %d", kind, b.AlsoShownBy[kind]))
	}
	if len(others) > 0 {
		lines = append(lines, "other trials that show it: "+strings.Join(others, ", "))
	}
	return strings.Join(lines, "\n")
}

// RunStep is a step of a workload, and the writes that the operator answered it with.
type RunStep struct {
	Step   string
	Writes []RunWrite
}

// RunWrite is one of the operator's writes.
type RunWrite struct {
	Text    string
	Changes []Change
	// Fault marks the write at which a fault was injected.
	Fault bool
}
