// Package testrun runs a project's suites on an environment, with the checks around them.
package testrun

import (
	"cmp"
	"context"
	"os"
	"slices"
	"time"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/check/evidence"
	"github.com/seatrial/seatrial/internal/cluster"
	"github.com/seatrial/seatrial/internal/environment"
	"github.com/seatrial/seatrial/internal/project"
	"github.com/seatrial/seatrial/internal/project/config"
	"github.com/seatrial/seatrial/internal/secretwatch"
	"github.com/seatrial/seatrial/internal/state"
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
func Test(ctx context.Context, m environment.Manager, dir string, options TestOptions) (Outcome, error) {
	p, err := m.LoadProject(dir)
	if err != nil {
		return Outcome{}, err
	}
	return test(ctx, m, p, options, openThrowaway)
}

// opener returns an environment that is as the project describes, and a function to call when the run has ended.
type opener func(context.Context, environment.Manager, *project.Project) (*environment.Environment, func(), error)

func openThrowaway(ctx context.Context, m environment.Manager, p *project.Project) (*environment.Environment, func(), error) {
	e, err := m.Open(ctx, p, environment.Throwaway)
	if err != nil {
		return nil, nil, err
	}
	return convergeOrClose(ctx, e, p)
}

func convergeOrClose(ctx context.Context, e *environment.Environment, p *project.Project) (*environment.Environment, func(), error) {
	closeIt := func() { _ = e.Close(ctx) } // It fails only for an environment that is to stay up.
	if err := e.Converge(ctx, p); err != nil {
		closeIt()
		return nil, nil, err
	}
	return e, closeIt, nil
}

func test(ctx context.Context, m environment.Manager, p *project.Project, options TestOptions, open opener) (Outcome, error) {
	watcher := &observer{Checks: options.Checks, began: time.Now()}
	if err := options.Checks.validate(ctx, p); err != nil {
		return Outcome{}, err
	}
	rounds, err := planRounds(ctx, m, p, options.Selection)
	if err != nil {
		return Outcome{}, err
	}
	watching, stopWatching := context.WithCancel(ctx)
	defer stopWatching()
	watcher.instrument(watching, rounds)
	e, release, err := open(ctx, m, rounds[0].project)
	if err != nil {
		return Outcome{}, err
	}
	defer release()
	target, err := newTarget(e, m.Home)
	if err != nil {
		return Outcome{}, err
	}
	defer func() { _ = os.RemoveAll(target.Scratch) }()
	options.FailOnRestart = options.FailOnRestart || p.FailOnRestart
	watcher.Environment = e
	var outcome Outcome
	err = e.WhileUp(ctx, func(alive context.Context) (err error) {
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
	project *project.Project
}

// planRounds renders each profile that a selected suite names, before any cluster starts.
func planRounds(ctx context.Context, m environment.Manager, p *project.Project, selection Selection) ([]round, error) {
	if err := p.RunPrepare(ctx, m.Emit); err != nil {
		return nil, err
	}
	suites, err := selection.load(p.Config, m.Emit)
	if err != nil {
		return nil, err
	}
	var rounds []round
	byProfile := map[string]*project.Project{}
	for _, s := range slices.DeleteFunc(suites, func(s suite.Suite) bool { return len(s.Tests()) == 0 }) {
		var entry config.Suite
		if i := slices.IndexFunc(p.Tests, func(entry config.Suite) bool { return entry.Name == s.Name() }); i >= 0 && len(selection.TestDirs) == 0 {
			entry = p.Tests[i]
		}
		profile, varied := entry.Profile, p
		if byProfile[profile] == nil {
			if profile != "" {
				varied, err = p.WithProfile(profile)
			}
			if err == nil {
				err = varied.Render(ctx, m.Home.Cache, m.Emit)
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

func newTarget(e *environment.Environment, home state.Home) (suite.Target, error) {
	// Made here so that it is private; what is saved in it may be anyone's to read.
	if err := state.MakeDir(home.RunsDir()); err != nil {
		return suite.Target{}, err
	}
	scratch, err := e.MakeScratch()
	if err != nil {
		return suite.Target{}, err
	}
	return suite.Target{
		Client:                e.Client(),
		Kubectl:               e.Kubectl(),
		Disposable:            !e.Traits().Preexisting,
		FastNamespaceDeletion: e.FastPaths(),
		Secrets:               e.Secrets(),
		Scratch:               scratch,
	}, nil
}

// setUp returns the target as a round's user sees it, after the round's setup commands.
func setUp(ctx context.Context, e *environment.Environment, r round, target suite.Target, skipCommands bool) (suite.Target, error) {
	target.Images = e.State().Images
	target.As = r.entry.As
	var err error
	target.Env, err = e.TestEnv(ctx, r.entry.As)
	if err != nil {
		return target, err
	}
	target.Users, err = usersOf(e)
	if err != nil || skipCommands {
		return target, err
	}
	for _, command := range r.entry.Setup {
		if err := r.project.RunCommand(ctx, "setup", command, target.EnvWith(r.entry.Env), e.Emit); err != nil {
			return target, err
		}
	}
	return target, nil
}

// usersOf returns the users that a suite may act as.
func usersOf(e *environment.Environment) (map[string]suite.User, error) {
	byName := map[string]suite.User{}
	for _, credential := range e.State().Users {
		client, err := e.Client().As([]byte(credential.Kubeconfig))
		if err != nil {
			return nil, err
		}
		variables, err := e.UserEnv(credential.Name)
		if err != nil {
			return nil, err
		}
		byName[credential.Name] = suite.User{Client: client, Env: variables}
	}
	return byName, nil
}

func (o *observer) runSuites(ctx context.Context, rounds []round, target suite.Target, options TestOptions) (_ Outcome, err error) {
	e, mask := o.Environment, target.Secrets.Mask
	watching, stopWatching := context.WithCancel(ctx)
	defer stopWatching()
	secretwatch.Start(watching, e.Client(), e.Secrets())
	collector := &evidence.Collector{Client: e.Client(), Secrets: e.Secrets(), Dir: options.EvidenceDir, Emit: e.Emit}
	if log, ok := e.Cluster().(cluster.RefusalLog); ok {
		collector.RefusalLog = log.RefusalLog()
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
			e.Emit(event.Paused{Result: failed.Masked(mask), Kubeconfig: e.TestKubeconfig()})
			options.Resume(ctx)
		}
	}
	var stubs []string
	bySuite := make([][]event.Result, len(rounds))
	for i := 0; i < len(rounds) && ctx.Err() == nil; i++ {
		if i > 0 && rounds[i].project != rounds[i-1].project && !options.SkipRemaining {
			e.Emit(event.Note{Text: "bringing the components to the profile of " + rounds[i].Name()})
			err = e.Converge(ctx, rounds[i].project)
		}
		if err == nil {
			target, err = setUp(watching, e, rounds[i], target, options.SkipRemaining)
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
		stubs = append(stubs, e.UsedStubs(ctx)...)
		options.SkipRemaining = options.SkipRemaining || options.FailFast != nil && *options.FailFast && event.AnyFailed(bySuite[i])
	}
	target.SyncSecrets(ctx)
	insight, failedChecks, checksErr := o.finish(ctx, rounds[0].project, options, target.Scratch)
	bySuite, err = append(bySuite, failedChecks), cmp.Or(err, checksErr)

	insight.Stubs = slices.Compact(slices.Sorted(slices.Values(slices.Concat(stubs, e.KnownStubs()))))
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
