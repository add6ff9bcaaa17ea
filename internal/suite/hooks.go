package suite

import (
	"context"
	"time"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/kube"
	"github.com/seatrial/seatrial/internal/project/config"
)

// Hooks let checks take part in a suite's tests. A format calls them without
// knowing which checks they belong to. The zero value has none.
type Hooks struct {
	Step    []StepHook
	Failure []FailureHook
}

// StepHook runs between a test's steps and at its end, and can fail the test.
type StepHook interface {
	// Name is the check's, such as "resync". The hook's work is reported as the
	// operation "check NAME", and a test opts out of it by this name.
	Name() string
	// Expectation says what holds if the hook passes, such as "no missed event".
	// A format that has no steps names a failed case after it.
	Expectation() string
	// AfterStep is called once a step and the assertions that follow it have passed,
	// before the test changes anything else.
	AfterStep(ctx context.Context) error
	// AfterTest is called after every test's clean-up. verify is false if the test
	// has failed or opted out; the hook then only resets itself for the next test.
	AfterTest(ctx context.Context, verify bool) error
}

// Observer follows a run for another purpose than judging it.
type Observer interface {
	// BeforeSuite takes the administrator's client, and returns the hook that the suite is to call.
	BeforeSuite(ctx context.Context, client *kube.Client, entry config.Suite) (StepHook, error)
}

// FailureHook explains failures. Tests may call it concurrently.
type FailureHook interface {
	// Investigate is called at a test's first failure, before anything is cleaned up.
	Investigate(ctx context.Context, test event.Result, failure FailureContext) Diagnosis
	// Explain returns the likely causes that a failure's text shows by itself. It
	// serves for failures whose state on the cluster is gone.
	Explain(text string) []string
	// AfterFailedTest is called with the final result of a test that was investigated.
	AfterFailedTest(ctx context.Context, result event.Result)
}

// FailureContext says what a test was working on when it failed.
type FailureContext struct {
	// Client is for the cluster that the test used last.
	Client *kube.Client
	// Namespace is the test's own. If it is empty, all that is new on the cluster is relevant.
	Namespace string
	// Touched selects the objects that the test wrote or looked at.
	Touched []kube.Query
	// Subject selects the objects that the failed operation was about. It is zero if there are none.
	Subject kube.Query
	// Refused says that the operation was to write the Subject, so that Message has the cluster's own reason.
	Refused bool
	// Command is the script or the arguments of the program that failed, if one did.
	Command string
	// Message is the failure's.
	Message string
	// Alone is when the failed case of a command ran. It is zero if that is not known, or another case ran beside it.
	Alone Span
}

// Span is a stretch of time.
type Span struct{ From, To time.Time }

// Contains is false for the zero Span.
func (s Span) Contains(t time.Time) bool {
	return !s.To.IsZero() && !t.Before(s.From) && !t.After(s.To)
}

// Diagnosis is what a FailureHook found.
type Diagnosis struct {
	// Causes has the most likely first.
	Causes []string
	// EvidenceDir is the folder in which the hook saved what it saw, if it did.
	EvidenceDir string
}

// Investigate joins the hooks' causes in order. The first evidence folder is the one reported.
func (h Hooks) Investigate(ctx context.Context, test event.Result, failure FailureContext) Diagnosis {
	var joined Diagnosis
	for _, hook := range h.Failure {
		diagnosis := hook.Investigate(ctx, test, failure)
		joined.Causes = append(joined.Causes, diagnosis.Causes...)
		if joined.EvidenceDir == "" {
			joined.EvidenceDir = diagnosis.EvidenceDir
		}
	}
	return joined
}

// Explain joins the causes that the hooks find in a failure's text.
func (h Hooks) Explain(text string) []string {
	var causes []string
	for _, hook := range h.Failure {
		causes = append(causes, hook.Explain(text)...)
	}
	return causes
}

// AfterFailedTest gives each failure hook the test's final result.
func (h Hooks) AfterFailedTest(ctx context.Context, result event.Result) {
	for _, hook := range h.Failure {
		hook.AfterFailedTest(ctx, result)
	}
}
