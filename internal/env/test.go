package env

import (
	"context"
	"os"
	"path/filepath"
	"time"

	"github.com/seatrial/seatrial/internal/event"
	"github.com/seatrial/seatrial/internal/insight/evidence"
	"github.com/seatrial/seatrial/internal/insight/restarts"
	"github.com/seatrial/seatrial/internal/secret"
	"github.com/seatrial/seatrial/internal/suite"
	"github.com/seatrial/seatrial/internal/suite/chainsaw"
	"github.com/seatrial/seatrial/internal/suite/chainsaw/spec"
)

// TestOptions are the choices for one run of the tests.
type TestOptions struct {
	Selection
	suite.Options
	// EvidenceDir gets what failed tests save. Empty, it is a folder of the cache.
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
}

// Test runs the folder's tests on its environment, which it first updates, or
// on a throwaway one.
func (r Runner) Test(ctx context.Context, dir string, options TestOptions) (Outcome, error) {
	p, err := loadProject(ctx, dir, r.Emit)
	if err != nil {
		return Outcome{}, err
	}
	suites, err := options.load(p.Config)
	if err != nil {
		return Outcome{}, err
	}
	e, release, err := r.acquire(ctx, p)
	if err != nil {
		return Outcome{}, err
	}
	defer release()
	secrets := &secret.Set{}
	e.Emit = r.Emit.Masking(secrets.Mask)
	target, err := e.target(secrets, options.EvidenceDir)
	if err != nil {
		return Outcome{}, err
	}
	defer func() { _ = os.RemoveAll(target.Scratch) }()
	options.FailOnRestart = options.FailOnRestart || p.FailOnRestart
	return e.runSuites(ctx, suites, target, options), ctx.Err()
}

func (e *environment) target(secrets *secret.Set, evidenceDir string) (target suite.Target, err error) {
	if evidenceDir == "" {
		if evidenceDir, err = e.Home.failuresDir(); err != nil {
			return target, err
		}
	}
	target = suite.Target{
		Client: e.client, Kubectl: e.kubectl(), Disposable: true,
		Evidence: &evidence.Collector{Client: e.client, Secrets: secrets, RefusalLog: e.cluster.RefusalLog(), Dir: evidenceDir, Emit: e.Emit},
	}
	if target.Env, err = e.commandEnv(testsKubeconfig); err != nil {
		return target, err
	}
	target.Scratch, err = os.MkdirTemp(e.dir, "run-")
	return target, err
}

func (e *environment) runSuites(ctx context.Context, suites []suite.Suite, target suite.Target, options TestOptions) Outcome {
	mask := target.Evidence.Secrets.Mask
	watching, stopWatching := context.WithCancel(ctx)
	defer stopWatching()
	target.Evidence.WatchSecrets(watching)
	components := restarts.Watch(watching, e.client)
	if options.Resume != nil {
		options.Parallel, options.Pause = 1, func(ctx context.Context, failed event.Result) {
			e.Emit(event.Paused{Result: failed.Masked(mask), Kubeconfig: filepath.Join(e.dir, testsKubeconfig)})
			options.Resume(ctx)
		}
	}
	bySuite := make([][]event.Result, len(suites))
	for i := 0; i < len(suites) && ctx.Err() == nil; i++ {
		bySuite[i] = suites[i].Run(ctx, target, options.Options, e.Emit)
		options.Doomed = options.Doomed || options.FailFast != nil && *options.FailFast && event.AnyFailed(bySuite[i])
	}
	target.Evidence.SyncSecrets(ctx)
	bySuite = append(bySuite, e.reportRestarts(components.Finish(ctx), options.FailOnRestart))

	outcome := Outcome{Reports: map[spec.Report][]event.Result{}}
	for i, results := range bySuite {
		// Masked again, since a Secret may have been made after its value was printed.
		for j := range results {
			results[j] = results[j].Masked(mask)
		}
		outcome.Results = append(outcome.Results, results...)
		if i == len(suites) || len(results) == 0 {
			continue
		}
		if configured, ok := suites[i].(*chainsaw.Suite); ok && configured.Configuration().Report.Format != "" {
			file := configured.Configuration().Report
			outcome.Reports[file] = append(outcome.Reports[file], results...)
		}
	}
	return outcome
}

// reportRestarts warns of each, or returns them as one failed test.
func (e *environment) reportRestarts(found []string, fail bool) []event.Result {
	result := event.Result{Suite: "components", Name: "no component restarts", Verdict: event.Failed, Started: time.Now()}
	for _, description := range found {
		if fail {
			result.Failures = append(result.Failures, event.Failure{Message: description})
		} else {
			e.Emit(event.Warning{Text: description})
		}
	}
	if len(result.Failures) == 0 {
		return nil
	}
	e.Emit(event.TestFinished{Result: result})
	return []event.Result{result}
}
