package env

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/check/evidence"
	"github.com/seatrial/seatrial/internal/project/config"
	"github.com/seatrial/seatrial/internal/secretwatch"
	"github.com/seatrial/seatrial/internal/suite"
	"github.com/seatrial/seatrial/internal/suite/chainsaw"
	"github.com/seatrial/seatrial/internal/suite/chainsaw/spec"
)

// TestOptions are the choices for one run of the tests.
type TestOptions struct {
	Selection
	suite.Options
	Checks Checks
	// EvidenceDir gets what failed tests save.
	EvidenceDir   string
	FailOnRestart bool
	// Resume, if set, pauses the run at each failure until it returns.
	Resume func(context.Context)
}

// Outcome is a run's results, with secret values masked.
type Outcome struct {
	Results []event.Result
	// Reports has the results that go in each file that a configuration asks for.
	Reports map[spec.Report][]event.Result
	event.Findings
}

// Test runs the folder's tests on its environment, which it first updates, or
// on a throwaway one.
func (r Runner) Test(ctx context.Context, dir string, options TestOptions) (Outcome, error) {
	p, err := r.loadSettings(dir, true)
	if err != nil {
		return Outcome{}, err
	}
	return r.test(ctx, p, options, map[string]bool{}, r.acquire)
}

// test leaves out the `prepare` commands that are in prepared.
func (r Runner) test(ctx context.Context, p *project, options TestOptions, prepared map[string]bool, acquire func(context.Context, *project) (*environment, func(), error)) (Outcome, error) {
	watcher := &observer{Checks: options.Checks, began: time.Now()}
	if err := options.Checks.validate(ctx, p); err != nil {
		return Outcome{}, err
	}
	rounds, err := r.planRounds(ctx, p, options.Selection, prepared)
	if err != nil {
		return Outcome{}, err
	}
	watching, stopWatching := context.WithCancel(ctx)
	defer stopWatching()
	watcher.instrument(watching, rounds)
	e, release, err := acquire(ctx, rounds[0].project)
	if err != nil {
		return Outcome{}, err
	}
	defer release()
	target, err := e.target()
	if err != nil {
		return Outcome{}, err
	}
	defer func() { _ = os.RemoveAll(target.Scratch) }()
	options.FailOnRestart = options.FailOnRestart || p.FailOnRestart
	watcher.environment = e
	var outcome Outcome
	err = e.whileUp(ctx, func(alive context.Context) (err error) {
		outcome, err = watcher.runSuites(alive, rounds, target, options)
		return err
	})
	return outcome, cmp.Or(ctx.Err(), err)
}

// round is a suite, and the project as its profile has it.
type round struct {
	suite.Suite
	// entry is empty for a folder that the command line names.
	entry   config.Suite
	project *project
}

// planRounds renders each profile that a selected suite names, before any cluster starts.
func (r Runner) planRounds(ctx context.Context, p *project, selection Selection, prepared map[string]bool) ([]round, error) {
	if err := p.prepare(ctx, r.Emit, prepared); err != nil {
		return nil, err
	}
	suites, err := selection.load(p.Config, r.Emit)
	if err != nil {
		return nil, err
	}
	var rounds []round
	byProfile := map[string]*project{}
	for _, s := range slices.DeleteFunc(suites, func(s suite.Suite) bool { return len(s.Tests()) == 0 }) {
		var entry config.Suite
		if i := slices.IndexFunc(p.Tests, func(entry config.Suite) bool { return entry.Name == s.Name() }); i >= 0 && len(selection.TestDirs) == 0 {
			entry = p.Tests[i]
		}
		profile, varied := entry.Profile, p
		if byProfile[profile] == nil {
			if profile != "" {
				varied, err = p.withProfile(profile)
			}
			if err == nil {
				err = varied.render(ctx, r, prepared)
			}
			if byProfile[profile] = varied; err != nil {
				return nil, err
			}
		}
		if err := config.CheckUser(entry.At, entry.As, byProfile[profile].UserNames()); err != nil {
			return nil, err
		}
		rounds = append(rounds, round{s, entry, byProfile[profile]})
	}
	return rounds, nil
}

func (e *environment) target() (target suite.Target, err error) {
	// Made here so that it is private; what is saved in it may be anyone's to read.
	if err := e.Home.makeDir(e.Home.runsDir()); err != nil {
		return target, err
	}
	target = suite.Target{
		Client: e.client, Kubectl: e.kubectl(), Disposable: e.state.Cluster.Provider != config.Existing,
		Secrets: e.secrets,
	}
	if e.embedded != nil {
		target.FastNamespaceDeletion = !e.state.Cluster.StockWaits
	}
	target.Scratch, err = os.MkdirTemp(e.dir, "run-")
	return target, err
}

// setUp returns the target as a round's user sees it, after the round's setup commands.
func (e *environment) setUp(ctx context.Context, r round, target suite.Target, doomed bool) (_ suite.Target, err error) {
	target.Images, target.As = e.state.Images, r.entry.As
	if target.Env, err = e.testEnv(ctx, testsKubeconfig, r.entry.As); err == nil {
		target.Users, err = e.actors()
	}
	for i := 0; err == nil && !doomed && i < len(r.entry.Setup); i++ {
		err = runCommand(ctx, e.Emit, "setup", r.entry.Setup[i], r.project.Dir, target.EnvWith(r.entry.Env))
	}
	return target, err
}

func (o *observer) runSuites(ctx context.Context, rounds []round, target suite.Target, options TestOptions) (_ Outcome, err error) {
	e, mask := o.environment, target.Secrets.Mask
	watching, stopWatching := context.WithCancel(ctx)
	defer stopWatching()
	secretwatch.Start(watching, e.client, e.secrets)
	collector := &evidence.Collector{Client: e.client, Secrets: e.secrets, Dir: options.EvidenceDir, Emit: e.Emit}
	if e.embedded != nil {
		collector.RefusalLog = e.embedded.RefusalLog()
	}
	options.Hooks.Failure = []suite.FailureHook{collector}
	if err := o.start(watching, rounds[0].project); err != nil {
		return Outcome{}, err
	}
	if o.Resync {
		options.Parallel = 1
	}
	if options.Resume != nil {
		options.Parallel, options.Pause = 1, func(ctx context.Context, failed event.Result) {
			e.Emit(event.Paused{Result: failed.Masked(mask), Kubeconfig: filepath.Join(e.dir, testsKubeconfig)})
			options.Resume(ctx)
		}
	}
	var stubs []string
	bySuite := make([][]event.Result, len(rounds))
	for i := 0; i < len(rounds) && ctx.Err() == nil; i++ {
		if i > 0 && rounds[i].project != rounds[i-1].project && !options.SkipRemaining {
			e.Emit(event.Note{Text: "bringing the components to the profile of " + rounds[i].Name()})
			err = e.converge(ctx, rounds[i].project)
		}
		if err == nil {
			target, err = e.setUp(watching, rounds[i], target, options.SkipRemaining)
		}
		if err == nil {
			options.Hooks.Step, err = o.beginRound(ctx, rounds[i].project)
		}
		if err != nil && ctx.Err() == nil {
			// Without a case of its own, the reports would look green.
			failure := event.Failure{Message: err.Error()}
			bySuite[i] = []event.Result{{Suite: rounds[i].Name(), Name: "set-up of " + rounds[i].Name(), Verdict: event.Failed, Started: time.Now(), Failures: []event.Failure{failure}}}
		}
		if err != nil {
			break
		}
		bySuite[i] = rounds[i].Run(ctx, target, options.Options, e.Emit)
		e.collectStubs(ctx)
		stubs = append(stubs, e.usedStubs...)
		options.SkipRemaining = options.SkipRemaining || options.FailFast != nil && *options.FailFast && event.AnyFailed(bySuite[i])
	}
	target.SyncSecrets(ctx)
	insight, failedChecks, checksErr := o.finish(ctx, rounds[0].project, options, target.Scratch)
	bySuite, err = append(bySuite, failedChecks), cmp.Or(err, checksErr)

	insight.Stubs = slices.Compact(slices.Sorted(slices.Values(slices.Concat(stubs, e.usedStubs))))
	outcome := Outcome{Findings: insight, Reports: map[spec.Report][]event.Result{}}
	for i, results := range bySuite {
		// Masked again, since a Secret may have been made after its value was printed.
		for j := range results {
			results[j] = results[j].Masked(mask)
		}
		outcome.Results = append(outcome.Results, results...)
		if i == len(rounds) || len(results) == 0 {
			continue
		}
		if configured, ok := rounds[i].Suite.(*chainsaw.Suite); ok && configured.Configuration().Report.Format != "" {
			file := configured.Configuration().Report
			outcome.Reports[file] = append(outcome.Reports[file], results...)
		}
	}
	return outcome, err
}
