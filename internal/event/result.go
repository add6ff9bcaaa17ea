package event

import "time"

// Verdict is how a test ended.
type Verdict string

// The verdicts.
const (
	Passed  Verdict = "passed"
	Failed  Verdict = "failed"
	Skipped Verdict = "skipped"
)

// Result is the outcome of one test or scenario.
type Result struct {
	Suite   string
	Name    string
	File    string // as shown to the user; empty for a command
	Verdict Verdict
	Started time.Time
	Elapsed time.Duration
	// SkipReason is set when the verdict is Skipped.
	SkipReason string
	// Failures holds the failure that ended the test, then any from its clean-up.
	Failures []Failure
	// Output is what the test's scripts and commands wrote.
	Output string
}

// Failure says where a test failed and what differed.
type Failure struct {
	Step    string
	File    string
	Line    int
	Elapsed time.Duration // how long the failing operation ran
	// Message may have several lines, indented relative to the first.
	Message string
}
