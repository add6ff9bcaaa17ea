package testrun

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/environment"
	"github.com/seatrial/seatrial/internal/project"
	"github.com/seatrial/seatrial/internal/project/input"
	"github.com/seatrial/seatrial/internal/suite"
)

// testVersions runs the tests once for each of options.Kubernetes, one after another. A version
// that cannot be set up does not stop the others. The error has an event.VersionError for each such version.
func (r registry) testVersions(
	ctx context.Context, m environment.Manager, p *project.Project, options TestOptions, open opener,
) (Outcome, error) {
	runs, err := r.prepareVersions(ctx, m, p, options)
	if err != nil {
		return Outcome{}, err
	}
	total := newOutcome()
	total.Shard = runs[0].shard
	var errs []error
	cutShort := false
	for i, run := range runs {
		kubernetes := run.plan[0].project.Kubernetes()
		failsFast := options.FailFast != nil && *options.FailFast && (len(errs) > 0 || event.AnyFailed(total.Results))
		if ctx.Err() != nil || failsFast {
			total.add(run.skipped().onVersion(kubernetes))
			cutShort = true
			continue
		}
		m.Emit(event.VersionStarted{Kubernetes: kubernetes, Number: i + 1, Of: len(runs)})
		run.earlier = func() check.Usage { return total.usage }
		outcome, err := run.execute(ctx, m, open)
		if err != nil {
			errs = append(errs, &event.VersionError{Kubernetes: kubernetes, Err: err})
			cutShort = true
		}
		if len(outcome.Results) == 0 {
			outcome = run.skipped()
		}
		total.add(outcome.onVersion(kubernetes))
	}
	if cutShort {
		total.Permissions = event.OnlyDenials(total.Permissions)
	}
	if ctx.Err() != nil {
		return total, ctx.Err()
	}
	return total, errors.Join(errs...)
}

// prepareVersions finds the mistakes for all versions before any cluster starts.
func (r registry) prepareVersions(ctx context.Context, m environment.Manager, p *project.Project, options TestOptions) ([]testRun, error) {
	projects, err := input.Interruptible(ctx, func() ([]*project.Project, error) { return forVersions(p, options.Kubernetes) })
	if err != nil {
		return nil, err
	}
	m.Emit = warnOnce(m.Emit)
	var runs []testRun
	for i, variant := range projects {
		own := options
		own.Checks.EvidencePrefix = variant.Kubernetes() + "-"
		// Coverage adds up, so only the last version's is judged.
		if i < len(projects)-1 {
			own.Checks.Cover.Min = 0
		}
		run, err := r.prepare(ctx, m, variant, own)
		if err != nil {
			return nil, err
		}
		runs = append(runs, run)
	}
	return runs, nil
}

// forVersions returns the project once for each distinct version.
func forVersions(p *project.Project, versions []string) ([]*project.Project, error) {
	const remedy = "--kubernetes can name only one version here"
	if !p.Traits().ChoosesVersion {
		return nil, input.Errorf(input.Position{},
			"%s, since the provider %s does not choose its cluster's; use --provider embedded or kind", remedy, p.Cluster.Provider)
	}
	if p.Cluster.Image != "" {
		return nil, input.Errorf(input.Position{}, `%s, since the node image %s decides it; leave out "image" and --kind-image`,
			remedy, p.Cluster.Image)
	}
	var projects []*project.Project
	for _, wanted := range versions {
		variant, err := p.WithKubernetes(wanted)
		if err != nil {
			return nil, err
		}
		if !slices.ContainsFunc(projects, func(other *project.Project) bool { return other.Kubernetes() == variant.Kubernetes() }) {
			projects = append(projects, variant)
		}
	}
	return projects, nil
}

// warnOnce drops repeated warnings, since the same files are read for each version or cluster.
func warnOnce(emit event.Sink) event.Sink {
	var seen sync.Map
	return func(e event.Event) {
		if warning, isWarning := e.(event.Warning); isWarning {
			if _, repeated := seen.LoadOrStore(warning, true); repeated {
				return
			}
		}
		emit(e)
	}
}

// onVersion returns the outcome with each result marked.
func (o Outcome) onVersion(kubernetes string) Outcome {
	mark := func(results []event.Result) []event.Result {
		results = slices.Clone(results)
		for i := range results {
			results[i].Kubernetes = kubernetes
		}
		return results
	}
	reports := map[suite.ReportFile][]event.Result{}
	for file, results := range o.Reports {
		reports[file] = mark(results)
	}
	o.Results, o.Reports, o.Kubernetes = mark(o.Results), reports, []string{kubernetes}
	return o
}
