package check

import (
	"context"
	"slices"
	"time"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/api/journal"
	"github.com/seatrial/seatrial/internal/journal/recorder"
	"github.com/seatrial/seatrial/internal/kube"
	"github.com/seatrial/seatrial/internal/project/config"
	"github.com/seatrial/seatrial/internal/secret"
)

// Run is what a check may use of a test run and its cluster.
type Run struct {
	// Began is when the command started, which is before the components were installed.
	Began time.Time
	// Project has the first suite's profile applied.
	Project *config.Config
	// Client is the administrator's.
	Client *kube.Client
	// Recorder has the writes since Start, if any check requires them.
	Recorder *recorder.Recorder
	// HasJournal says that the cluster is the embedded one, which serves the paths of the package journal.
	HasJournal bool
	// Secrets has the values to mask in whatever a check saves.
	Secrets *secret.Set
	// RefusalLog is the path of an audit log of refused requests. It is empty if the cluster keeps none.
	RefusalLog string
	// CertManagerExited reports whether the built-in cert-manager's process has ended by itself.
	CertManagerExited func(context.Context) bool
	// IsLoaded is set for a cluster that a suite has created with kind. It reports whether the suite has loaded an image.
	IsLoaded func(image string) bool
	// Users returns the project's users, which a profile may change during the run.
	Users func() []User
	// Earlier is what the run has used on its earlier clusters. It is set just before Finish.
	Earlier Usage
	// Scratch is a private folder that is removed when the run ends.
	Scratch string
	Emit    event.Sink
}

// Usage is the code and the permissions that a run has used. It adds up over several clusters.
type Usage struct {
	// CoverProfiles are in the format of `go test -coverprofile`.
	CoverProfiles []string
	// Permissions has no denials.
	Permissions []journal.Usage
}

// With returns the sum of two.
func (u Usage) With(other Usage) Usage {
	u.CoverProfiles = slices.Concat(u.CoverProfiles, other.CoverProfiles)
	u.Permissions = slices.Concat(u.Permissions, other.Permissions)
	return u
}

// User is one of the project's limited users.
type User struct {
	// Name is as in seatrial.yaml.
	Name string
	// Username and Groups are what the API server authenticates the user as.
	Username string
	Groups   []string
}

// Report collects what the checks have found.
type Report struct {
	event.Findings
	// Usage is this run's own, without Run.Earlier.
	Usage Usage
	// Failed has a failed test for each check that did not pass.
	Failed []event.Result
	// Warnings are emitted for the check when its Finish returns.
	Warnings []event.Warning
	// Incomplete says that the run was cut short, so that some tests have not run.
	Incomplete bool
	// Restarted has the containers whose restarts have been reported, so that no later check repeats why they ended.
	Restarted []Container
}

// Container names one of a pod's containers.
type Container struct{ Namespace, Pod, Name string }

// NothingJudged warns that a check which was asked for, by the flag, had nothing to
// judge. Without that, its silence would be taken for a pass.
func (r *Report) NothingJudged(flag, reason string) {
	r.Warnings = append(r.Warnings, event.Warning{Text: flag + " judged nothing: " + reason})
}

// Fail adds a failed test with one failure for each message. With no message it adds nothing.
func (r *Report) Fail(suite, name string, messages ...string) {
	if len(messages) == 0 {
		return
	}
	result := event.Result{Suite: suite, Name: name, Verdict: event.Failed, Started: time.Now()}
	for _, message := range messages {
		result.Failures = append(result.Failures, event.Failure{Message: message})
	}
	r.Failed = append(r.Failed, result)
}
