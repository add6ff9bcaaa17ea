// Package testrun runs a project's suites. It selects and loads them, opens an
// environment, brings it to each suite's profile, and calls the checks around them.
// registry.go lists the checks and the test formats.
package testrun

import (
	"cmp"
	"context"
	"os"
	"time"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/environment"
	"github.com/seatrial/seatrial/internal/project"
	"github.com/seatrial/seatrial/internal/state"
	"github.com/seatrial/seatrial/internal/suite"
)

// TestOptions are the choices for one run of the tests.
type TestOptions struct {
	Selection
	suite.Options
	Checks check.Options
	// Kubernetes lists the versions to run on, if there are several.
	Kubernetes []string
	// Clusters is how many to spread the tests over. If it is zero, that depends on the tests and the machine.
	Clusters int
	// Resume, if set, pauses the run at each failure until it returns.
	Resume func(context.Context)
}

// Test runs the folder's tests on its environment, which it first updates, or
// on a throwaway one.
func Test(ctx context.Context, m environment.Manager, dir string, options TestOptions) (Outcome, error) {
	p, err := m.LoadProject(ctx, dir)
	if err != nil {
		return Outcome{}, err
	}
	return builtins().test(ctx, m, p, options, openWith(environment.Throwaway))
}

// test opens its environment with open, unless there are several versions or clusters, each of which needs its own.
func (r registry) test(
	ctx context.Context, m environment.Manager, p *project.Project, options TestOptions, open opener,
) (outcome Outcome, err error) {
	options.history = readHistory(m.Home, p.Dir)
	defer func() { remember(m.Home, p.Dir, outcome.Results) }()
	if len(options.Kubernetes) > 1 {
		return r.testVersions(ctx, m, p, options, openWith(environment.Separate))
	}
	run, err := r.prepare(ctx, m, p, options)
	if err != nil {
		return Outcome{}, err
	}
	outcome, err = run.execute(ctx, m, open)
	outcome.Shard = run.shard
	return outcome, err
}

// testRun is a run on one version of Kubernetes, in which no mistake has been found without a cluster.
type testRun struct {
	plan    plan
	checks  checkSet
	options TestOptions
	began   time.Time
	shard   event.Shard
	// earlier, if set, waits for the run's earlier clusters, and returns what the tests have used there.
	earlier func() check.Usage
	// parts are set if the tests are spread over several clusters, and then run in this one's place.
	parts []testRun
}

func (t testRun) earlierUsage() check.Usage {
	if t.earlier == nil {
		return check.Usage{}
	}
	return t.earlier()
}

func (r registry) prepare(ctx context.Context, m environment.Manager, p *project.Project, options TestOptions) (testRun, error) {
	began := time.Now()
	options.Checks.FailOnRestart = options.Checks.FailOnRestart || p.FailOnRestart
	checks := newCheckSet(r.checks, options.Checks)
	if err := checks.validate(ctx, p); err != nil {
		return testRun{}, err
	}
	plan, shard, err := r.plan(ctx, m, p, options.Selection)
	if err != nil {
		return testRun{}, err
	}
	run := testRun{plan: plan, checks: checks, options: options, began: began, shard: shard}
	clusters, err := run.clusterCount(m, p, affordableClusters())
	if clusters > 1 {
		run.parts, err = r.split(ctx, m, p, run, clusters)
	}
	return run, err
}

func (t testRun) execute(ctx context.Context, m environment.Manager, open opener) (Outcome, error) {
	if len(t.parts) > 0 {
		return t.executeParts(ctx, m)
	}
	untilClosed, cancel := context.WithCancel(ctx)
	defer cancel()
	for _, variant := range t.plan.projects() {
		t.checks.beforeBuild(untilClosed, variant)
	}

	e, release, err := open(ctx, m, t.plan[0].project)
	if err != nil {
		return Outcome{}, err
	}
	defer release()
	// This folder is made here so that it is private. What checks save in it may be readable by all.
	if err := state.MakeDir(m.Home.RunsDir()); err != nil {
		return Outcome{}, err
	}
	scratch, err := e.MakeScratch()
	if err != nil {
		return Outcome{}, err
	}
	defer func() { _ = os.RemoveAll(scratch) }()

	s := &scheduler{testRun: t, env: e, scratch: scratch}
	var outcome Outcome
	err = e.WhileUp(ctx, func(ctx context.Context) error {
		var err error
		outcome, err = s.run(ctx, t.plan)
		return err
	})
	return outcome, cmp.Or(ctx.Err(), err)
}
