// Package suite defines what a test format implements, and the hooks that it calls.
// The formats are the packages beneath it; they only load and execute tests.
package suite

import (
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"time"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/api/imageset"
	"github.com/seatrial/seatrial/internal/kube"
	"github.com/seatrial/seatrial/internal/secret"
	"github.com/seatrial/seatrial/internal/secretwatch"
)

// Suite is a set of tests that has been loaded and found valid.
type Suite interface {
	Name() string
	Tests() []Test
	// Narrow keeps only the tests for whose index in Tests keep returns true.
	Narrow(keep func(index int) bool)
	// Run returns the results in the order of Tests. When ctx ends it returns
	// promptly, and no unfinished test counts as passed.
	Run(ctx context.Context, target Target, options Options, emit event.Sink) []event.Result
}

// Why a test counts as skipped.
const (
	Interrupted = "the run was interrupted"
	FailedFast  = "an earlier test failed, and the run fails fast"
)

// Test names one test or scenario of a suite.
type Test struct {
	// Name is unique within the suite.
	Name string
	// OwnName is the name in the test's file, if it has one. Name may add a folder or a scenario to it.
	OwnName string
	// File is the path as shown to the user.
	File    string
	Line    int
	Skipped bool
	// WithPrevious marks a scenario that is not its test's first.
	WithPrevious bool
	// Concurrent says that it may run beside other tests.
	Concurrent bool
	// SelfContained says that it runs no program and removes what it creates, so that no other test can depend on it.
	SelfContained bool
	// IsCommand marks a test that stands for all the cases that its command reports.
	IsCommand bool
}

// Result returns the test's result before it has run.
func (t Test) Result(suite string, repeat int) event.Result {
	return event.Result{
		Suite: suite, Name: Repeated(t.Name, repeat), File: t.File, Line: t.Line, Verdict: event.Skipped, Started: time.Now(),
	}
}

// Repeated returns the name of a test's repeat. Repeats count from 0, and the first keeps the test's name.
func Repeated(name string, repeat int) string {
	if repeat == 0 {
		return name
	}
	return fmt.Sprintf("%s (run %d)", name, repeat+1)
}

// Target is the cluster that a suite runs on.
type Target struct {
	// Client is the administrator's.
	Client *kube.Client
	// Env is the whole environment for commands, with KUBECONFIG and a PATH
	// that has Kubectl.
	Env     []string
	Kubectl string
	// Shims is the folder of the suite's shims, if it has any.
	Shims string
	// Users are the project's. As names the one that Env is for, unless that is the administrator.
	Users map[string]User
	As    string
	// Images are the project's, with their names on the cluster.
	Images imageset.Set
	// Disposable says that seatrial made the cluster.
	Disposable bool
	// FastNamespaceDeletion says that the cluster empties a deleted namespace at once.
	FastNamespaceDeletion bool
	// Scratch is a private folder that goes when the run ends.
	Scratch string
	// Secrets has the values to mask in whatever a suite shows.
	Secrets *secret.Set
}

// SyncSecrets brings Secrets up to date. Call it before showing output that may
// quote a Secret made a moment ago.
func (t Target) SyncSecrets(ctx context.Context) { secretwatch.Sync(ctx, t.Client, t.Secrets) }

// User is a limited user of the cluster.
type User struct {
	Client *kube.Client
	// Env goes after the target's. It replaces every other user's credential.
	Env []string
}

// EnvWith returns a copy of Env followed by extra, whose entries therefore win.
// A PATH among them still ends in kubectl's folder, and starts with the shims'.
func (t Target) EnvWith(extra map[string]string) []string {
	// Never nil: to os/exec, nil means seatrial's own environment.
	env := append([]string{}, t.Env...)
	for _, name := range slices.Sorted(maps.Keys(extra)) {
		value := extra[name]
		if name == "PATH" {
			value += string(filepath.ListSeparator) + filepath.Dir(t.Kubectl)
		}
		if name == "PATH" && t.Shims != "" {
			value = t.Shims + string(filepath.ListSeparator) + value
		}
		env = append(env, name+"="+value)
	}
	return env
}

// Options are the choices that hold for a whole run. Those that are set
// override a suite's own configuration.
type Options struct {
	// Parallel is how many tests may run at once.
	Parallel    int
	RepeatCount int
	FailFast    *bool
	// SkipRemaining says that an earlier suite failed and the run fails fast.
	SkipRemaining bool
	// Verbose emits what scripts write, even in tests that pass.
	Verbose bool
	Hooks   Hooks
	// Pause is called after a failure, before anything is cleaned up.
	Pause func(ctx context.Context, failed event.Result)
}
