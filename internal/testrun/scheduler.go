package testrun

import (
	"context"
	"slices"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/project"
	"github.com/seatrial/seatrial/internal/secretwatch"
	"github.com/seatrial/seatrial/internal/suite"
)

// scheduler runs a plan's suites one after another on one environment.
type scheduler struct {
	testRun
	env     testEnvironment
	scratch string

	// installed is the project that the environment was last converged to.
	installed *project.Project
	// finished has the suites that have run or failed to set up.
	finished []suiteResults
	stubs    []string

	// shims is set while a suite has them. clusterReports are from the clusters that suites have created with kind.
	shims          *suiteShims
	clusterReports []check.Report
	// isLoaded is set if env is such a cluster.
	isLoaded func(image string) bool
}

type suiteResults struct {
	results []event.Result
	// reportFile has no Format unless the suite asks for a file of its own.
	reportFile suite.ReportFile
}

// run expects the environment to be converged to the first suite's project.
// Even with an error, it returns the results so far.
func (s *scheduler) run(ctx context.Context, runs plan) (Outcome, error) {
	ctx, stopWatching := context.WithCancel(ctx)
	defer stopWatching()
	s.installed = runs[0].project
	secretwatch.Start(ctx, s.env.Client(), s.env.Secrets(), s.env.Emit)
	checkRun, err := s.startChecks(ctx)
	if err != nil {
		return Outcome{}, err
	}

	suitesErr := s.runSuites(ctx, runs)

	secretwatch.Sync(ctx, s.env.Client(), s.env.Secrets())
	checkRun.Earlier = s.earlierUsage()
	report, checksErr := s.checks.finish(ctx, checkRun, suitesErr != nil || s.anyResult(skippedAfterFailure))
	report = s.withClusterReports(report)
	if suitesErr != nil {
		return s.outcome(report), s.env.Secrets().MaskError(suitesErr)
	}
	return s.outcome(report), s.env.Secrets().MaskError(checksErr)
}

func (s *scheduler) startChecks(ctx context.Context) (*check.Run, error) {
	records, err := s.checks.record(ctx, s.env.Client(), s.installed)
	if err != nil {
		return nil, err
	}
	run := &check.Run{
		Began:      s.began,
		Project:    s.installed.Config,
		Client:     s.env.Client(),
		Recorder:   records,
		HasJournal: s.installed.Traits().Journal,
		Secrets:    s.env.Secrets(),
		RefusalLog: refusalLog(s.env),
		Users:      func() []check.User { return checkUsers(s.env) },
		Scratch:    s.scratch,
		Emit:       s.env.Emit,

		CertManagerExited: s.env.CertManagerExited,
		IsLoaded:          s.isLoaded,
	}
	s.checks.start(ctx, run)
	return run, nil
}

// runSuites stops at an interrupt, or at the first suite that cannot be set up.
func (s *scheduler) runSuites(ctx context.Context, runs plan) error {
	defer s.stopShims()
	options := s.suiteOptions()
	for i, run := range runs {
		if ctx.Err() != nil {
			s.skipAll(runs[i:])
			return ctx.Err()
		}
		target, hooks, err := s.setUp(ctx, run, options.SkipRemaining)
		if err != nil {
			s.skipAll(runs[i:])
			return &event.SetUpError{Suite: run.Name(), Err: err}
		}
		options.Hooks = s.shims.intercept(hooks)
		results := run.Run(ctx, target, options, s.env.Emit)
		s.stopShims()
		s.finished = append(s.finished, run.withResults(results))
		s.stubs = append(s.stubs, s.env.UsedStubs(ctx)...)
		if options.FailFast != nil && *options.FailFast && event.AnyFailed(results) {
			options.SkipRemaining = true
		}
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if !s.anyResult(ran) {
		s.env.Emit(event.Warning{Text: "every test was skipped, so this run tested nothing"})
	}
	return nil
}

func (s *scheduler) suiteOptions() suite.Options {
	options := s.options.Options
	if s.options.Resume != nil {
		options.Parallel = 1
		options.Pause = s.pause
	}
	return options
}

func (s *scheduler) pause(ctx context.Context, failed event.Result) {
	kubeconfig := s.env.TestKubeconfig()
	if c := s.shims.newest(); c != nil {
		kubeconfig = c.Environment.InstallKubeconfig()
	}
	s.env.Emit(event.Paused{Result: failed.Masked(s.env.Secrets().Mask), Kubeconfig: kubeconfig})
	s.options.Resume(ctx)
}

// setUp brings the components to the suite's profile, runs its setup commands, and asks the
// checks for their hooks. For a suite whose tests will all be skipped, it does only the last.
func (s *scheduler) setUp(ctx context.Context, run suiteRun, skipped bool) (suite.Target, suite.Hooks, error) {
	if run.project != s.installed && !skipped {
		s.env.Emit(event.Note{Text: "bringing the components to the profile of " + run.Name()})
		if err := s.env.Converge(ctx, run.project); err != nil {
			return suite.Target{}, suite.Hooks{}, err
		}
		s.installed = run.project
	}
	target, err := newTarget(ctx, s.env, run.entry.As, s.scratch)
	if err != nil {
		return suite.Target{}, suite.Hooks{}, err
	}
	if !skipped {
		if err := s.startShims(ctx, run, &target); err != nil {
			return suite.Target{}, suite.Hooks{}, err
		}
		if err := s.runSetupCommands(ctx, run, target); err != nil {
			return suite.Target{}, suite.Hooks{}, err
		}
	}
	settings := run.project.Config
	hooks, err := s.checks.beforeSuite(ctx, check.Suite{Project: settings, Entry: run.entry, GoImages: goImages(settings, target.Images)})
	return target, hooks, err
}

func (s *scheduler) runSetupCommands(ctx context.Context, run suiteRun, target suite.Target) error {
	for _, command := range run.entry.Setup {
		if err := run.project.RunCommand(ctx, "setup", command, target.EnvWith(run.entry.Env), s.env.Emit); err != nil {
			return err
		}
	}
	return nil
}

// skipAll records the tests of suites that will not run, so that the reports show what is missing.
func (s *scheduler) skipAll(runs plan) {
	for _, run := range runs {
		s.finished = append(s.finished, run.withResults(run.notRun()))
	}
}

func (r suiteRun) notRun() []event.Result {
	var results []event.Result
	for _, test := range r.Tests() {
		result := test.Result(r.Name(), 0)
		result.SkipReason = "the run ended before this test"
		results = append(results, result)
	}
	return results
}

func (s *scheduler) anyResult(matches func(event.Result) bool) bool {
	return slices.ContainsFunc(s.finished, func(finished suiteResults) bool { return slices.ContainsFunc(finished.results, matches) })
}

func ran(result event.Result) bool { return result.Verdict != event.Skipped }

func skippedAfterFailure(result event.Result) bool { return result.SkipReason == suite.FailedFast }

func (r suiteRun) withResults(results []event.Result) suiteResults {
	finished := suiteResults{results: results}
	if reporter, ok := r.Suite.(suite.Reporter); ok {
		finished.reportFile = reporter.ReportFile()
	}
	return finished
}

// outcome masks the results again, since a Secret may have been made after its value was printed.
func (s *scheduler) outcome(report check.Report) Outcome {
	outcome := Outcome{Findings: report.Findings, Reports: map[suite.ReportFile][]event.Result{}, usage: report.Usage}
	outcome.Kubernetes = []string{s.env.State().Kubernetes}
	outcome.Stubs = slices.Compact(slices.Sorted(slices.Values(slices.Concat(s.stubs, s.env.KnownStubs()))))
	for _, finished := range append(s.finished, suiteResults{results: report.Failed}) {
		var masked []event.Result
		for _, result := range finished.results {
			masked = append(masked, result.Masked(s.env.Secrets().Mask))
		}
		outcome.record(suiteResults{results: masked, reportFile: finished.reportFile})
	}
	return outcome
}
