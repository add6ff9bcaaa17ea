// Package suite defines what every kind of test suite offers. The runners are
// in the packages beneath it.
package suite

import (
	"context"
	"maps"
	"slices"

	"github.com/seatrial/seatrial/internal/event"
	"github.com/seatrial/seatrial/internal/kube"
)

// Suite is a set of tests that has been loaded and found valid.
type Suite interface {
	Name() string
	Tests() []Test
	// Run returns one result for each of Tests, in the same order. When ctx
	// ends it returns promptly, and no unfinished test counts as passed.
	Run(ctx context.Context, target Target, options Options, emit event.Sink) []event.Result
}

// Interrupted is why a test that was cut short counts as skipped.
const Interrupted = "the run was interrupted"

// Test names one test of a suite.
type Test struct {
	// Name is unique within the suite.
	Name string
	// File is the path as shown to the user.
	File    string
	Line    int
	Skipped bool
}

// Target is the cluster that a suite runs on.
type Target struct {
	Client *kube.Client
	// Env is the whole environment for commands, with KUBECONFIG and a PATH
	// that has kubectl.
	Env []string
	// Disposable says that seatrial made the cluster.
	Disposable bool
}

// EnvWith returns a copy of Env followed by extra, whose entries therefore win.
func (t Target) EnvWith(extra map[string]string) []string {
	// Never nil: to os/exec, nil means seatrial's own environment.
	env := append([]string{}, t.Env...)
	for _, name := range slices.Sorted(maps.Keys(extra)) {
		env = append(env, name+"="+extra[name])
	}
	return env
}

// Options are the choices that hold for a whole run.
type Options struct {
	// Parallel is how many tests may run at once. Zero picks a default that
	// suits tests that mostly wait.
	Parallel int
}
