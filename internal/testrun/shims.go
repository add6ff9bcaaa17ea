package testrun

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/environment"
	"github.com/seatrial/seatrial/internal/secretwatch"
	"github.com/seatrial/seatrial/internal/shim/kind"
	"github.com/seatrial/seatrial/internal/shim/owner"
	"github.com/seatrial/seatrial/internal/suite"
)

// suiteShims are the shims of the suite that is running. Each cluster that its kind creates gets checks of its
// own, and as a suite.FailureHook, suiteShims sends the suite's failures to those of the newest cluster.
type suiteShims struct {
	*owner.Shims
	// environment has the hooks for a suite that creates no cluster.
	environment suite.Hooks

	mu       sync.Mutex
	clusters []*checkedCluster
	// reports and stubs are those of the clusters that have stopped.
	reports []check.Report
	stubs   []string
}

type checkedCluster struct {
	*kind.Cluster
	hooks suite.Hooks
}

// startShims leads a suite's target to the shims that it names. stopShims must follow.
func (s *scheduler) startShims(ctx context.Context, run suiteRun, target *suite.Target) error {
	if len(run.entry.Shims) == 0 {
		return nil
	}
	e, ok := s.env.(*environment.Environment)
	if !ok {
		return errors.New("this environment has no shims")
	}
	options := run.project.Options
	if run.entry.Profile != "" {
		options.Profiles = append(slices.Clone(options.Profiles), run.entry.Profile)
	}
	shims := &suiteShims{}
	started, err := owner.Start(ctx, e, owner.Command{
		Shims: run.entry.Shims, Environ: target.Env, Dir: run.project.Dir, Options: options,
		Observe: func(c *kind.Cluster) (func(), error) { return s.checkCluster(ctx, shims, c) },
	})
	if err != nil {
		return err
	}
	shims.Shims, s.shims = started, shims
	target.Env, target.Shims = started.Environ, started.Bin()
	return nil
}

// stopShims stops the suite's clusters, and keeps what their checks have found.
func (s *scheduler) stopShims() {
	if s.shims == nil {
		return
	}
	s.shims.Close()
	s.clusterReports = append(s.clusterReports, s.shims.reports...)
	s.stubs = append(s.stubs, s.shims.stubs...)
	s.shims = nil
}

// checkCluster starts the checks that need no components of seatrial's.
func (s *scheduler) checkCluster(ctx context.Context, shims *suiteShims, c *kind.Cluster) (finish func(), err error) {
	options := s.options.Checks
	if options.Cover.Enabled || options.RBAC || options.Resync {
		s.env.Emit(event.Warning{Text: fmt.Sprintf("--cover, --check-rbac and --check-resync do not see kind's cluster %q", c.Name)})
	}
	options.Cover, options.RBAC, options.Resync = check.CoverOptions{}, false, false
	own := &scheduler{env: c.Environment, scratch: s.scratch, installed: c.Project, isLoaded: c.HasLoaded}
	own.checks, own.began = newCheckSet(builtins().checks, options), time.Now()

	ctx, stopWatching := context.WithCancel(ctx)
	secretwatch.Start(ctx, own.env.Client(), own.env.Secrets(), s.env.Emit)
	run, err := own.startChecks(ctx)
	if err != nil {
		stopWatching()
		return nil, err
	}
	hooks, err := own.checks.beforeSuite(ctx, check.Suite{Project: c.Project.Config})
	if err != nil {
		stopWatching()
		return nil, err
	}
	checked := &checkedCluster{Cluster: c, hooks: hooks}
	shims.add(checked)
	return func() {
		defer stopWatching()
		secretwatch.Sync(ctx, own.env.Client(), own.env.Secrets())
		report, err := own.checks.finish(ctx, run, false)
		if err != nil && ctx.Err() == nil {
			s.env.Emit(event.Warning{Text: fmt.Sprintf("checking kind's cluster %q: %v", c.Name, err)})
		}
		shims.remove(checked, report, own.env.UsedStubs(ctx))
	}, nil
}

func (s *suiteShims) add(c *checkedCluster) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.clusters = append(s.clusters, c)
}

func (s *suiteShims) remove(c *checkedCluster, report check.Report, stubs []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.clusters = slices.DeleteFunc(s.clusters, func(other *checkedCluster) bool { return other == c })
	s.reports, s.stubs = append(s.reports, report), append(s.stubs, stubs...)
}

// newest returns nil if none of kind's clusters is running. s may be nil.
func (s *suiteShims) newest() *checkedCluster {
	if s == nil {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.clusters) == 0 {
		return nil
	}
	return s.clusters[len(s.clusters)-1]
}

// intercept returns the environment's hooks with s in place of those for failures. s may be nil.
func (s *suiteShims) intercept(hooks suite.Hooks) suite.Hooks {
	if s != nil {
		s.environment = hooks
		hooks.Failure = []suite.FailureHook{s}
	}
	return hooks
}

func (s *suiteShims) Investigate(ctx context.Context, test event.Result, failure suite.FailureContext) suite.Diagnosis {
	c := s.newest()
	if c == nil {
		return s.environment.Investigate(ctx, test, failure)
	}
	failure.Client = c.Environment.Client()
	return c.hooks.Investigate(ctx, test, failure)
}

func (s *suiteShims) Explain(text string) []string { return s.environment.Explain(text) }

func (s *suiteShims) AfterFailedTest(ctx context.Context, result event.Result) {
	hooks := s.environment
	if c := s.newest(); c != nil {
		hooks = c.hooks
	}
	hooks.AfterFailedTest(ctx, result)
}

// withClusterReports adds what was found on kind's clusters to the environment's report.
func (s *scheduler) withClusterReports(report check.Report) check.Report {
	if len(s.clusterReports) == 0 {
		return report
	}
	timelines := []func() []event.TimelineEntry{report.Timeline}
	for _, other := range s.clusterReports {
		report.Failed = append(report.Failed, other.Failed...)
		timelines = append(timelines, other.Timeline)
	}
	report.Timeline = func() []event.TimelineEntry {
		var all []event.TimelineEntry
		for _, timeline := range timelines {
			all = append(all, timeline()...)
		}
		slices.SortStableFunc(all, func(a, b event.TimelineEntry) int { return a.Time.Compare(b.Time) })
		return all
	}
	return report
}
