package event

import (
	"slices"
	"time"
)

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
	Suite string
	// Class is the package or class of a case that another tool ran.
	Class     string
	Name      string
	File      string // as shown to the user
	Line      int
	Namespace string
	Verdict   Verdict
	Started   time.Time
	Elapsed   time.Duration
	// Kubernetes is the version that the test ran on. It is set only in a run on several.
	Kubernetes string
	// SkipReason is set when the verdict is Skipped.
	SkipReason string
	// Failures holds the failure that ended the test, then any from its clean-up.
	Failures []Failure
	// Operations are known only for a Chainsaw test.
	Operations []Operation
	// Evidence is the folder in which the state at the first failure is saved.
	Evidence string
	// Output is what the test's scripts and commands wrote.
	Output string
	// Streamed says that Output was emitted as it came.
	Streamed bool
}

// Failure says where a test failed and what differed.
type Failure struct {
	Step    string
	File    string
	Line    int
	Elapsed time.Duration // how long the failing operation ran
	// Message may have several lines, indented relative to the first. So may
	// each of Causes, which are what the cluster suggests as the reason.
	Message string
	Causes  []string
}

// SetUpError is why a suite could not be set up. It ends the run.
type SetUpError struct {
	Suite string
	Err   error
}

func (e *SetUpError) Error() string { return e.Err.Error() }
func (e *SetUpError) Unwrap() error { return e.Err }

// VersionError is why a run on several versions of Kubernetes could not finish on one of them.
type VersionError struct {
	Kubernetes string
	Err        error
}

func (e *VersionError) Error() string { return "on Kubernetes " + e.Kubernetes + ": " + e.Err.Error() }
func (e *VersionError) Unwrap() error { return e.Err }

// AnyFailed reports whether a test failed.
func AnyFailed(results []Result) bool {
	return slices.ContainsFunc(results, func(r Result) bool { return r.Verdict == Failed })
}

// Operation is one operation of a Chainsaw test, such as an apply or an assert.
type Operation struct {
	Step, Verb string
	// Subject is the object, if it has one.
	Subject string
	File    string
	Line    int
	Started time.Time
	Elapsed time.Duration
	Failed  bool
	// Reaction is set for a wait that followed a write. It is the time from the write until the wait ended.
	Reaction time.Duration
}
