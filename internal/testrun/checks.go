package testrun

import (
	"context"
	"errors"
	"slices"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/api/imageset"
	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/journal/recorder"
	"github.com/seatrial/seatrial/internal/kube"
	"github.com/seatrial/seatrial/internal/project"
	"github.com/seatrial/seatrial/internal/project/config"
	"github.com/seatrial/seatrial/internal/project/input"
	"github.com/seatrial/seatrial/internal/suite"
)

// checkSet is the checks that are on in one run.
type checkSet []check.Check

func newCheckSet(factories []check.Factory, options check.Options) checkSet {
	var checks checkSet
	for _, factory := range factories {
		if c := factory(options); c != nil {
			checks = append(checks, c)
		}
	}
	return checks
}

// requirements joins those of all the checks.
func (checks checkSet) requirements() check.Requirements {
	var all check.Requirements
	for _, c := range checks {
		needs := c.Requirements()
		all.Writes = all.Writes || needs.Writes
		all.Journal = all.Journal || needs.Journal
	}
	return all
}

func (checks checkSet) validate(ctx context.Context, p *project.Project) error {
	for _, c := range checks {
		if needs := c.Requirements(); needs.Journal && !p.Traits().Journal {
			return input.Errorf(input.Position{},
				"%s needs the embedded API server's journal, which the provider %s does not have; use --provider embedded",
				needs.Flag, p.Cluster.Provider)
		}
		if err := c.Validate(ctx, p.Config); err != nil {
			return err
		}
	}
	return nil
}

// beforeBuild lets the checks change a project's images, and has them told when those are loaded.
func (checks checkSet) beforeBuild(ctx context.Context, p *project.Project) {
	for _, c := range checks {
		c.BeforeBuild(p.Config)
	}
	p.OnImagesLoaded = func(client *kube.Client, images imageset.Set) {
		for _, c := range checks {
			c.ImagesLoaded(ctx, client, goImages(p.Config, images))
		}
	}
}

// record starts the recorder that the checks require. It runs until ctx ends.
func (checks checkSet) record(ctx context.Context, client *kube.Client, p *project.Project) (*recorder.Recorder, error) {
	needs := checks.requirements()
	if !needs.Writes && !needs.Journal {
		return &recorder.Recorder{}, nil
	}
	if p.Traits().Journal {
		records, err := recorder.Record(ctx, client)
		if err == nil {
			return records, nil
		}
		if needs.Journal {
			return nil, input.Errorf(input.Position{}, "%v", err)
		}
	}
	return recorder.Observe(ctx, client, p.Plan.CustomResources()), nil
}

func (checks checkSet) start(ctx context.Context, run *check.Run) {
	for _, c := range checks {
		c.Start(ctx, run)
	}
}

// beforeSuite returns the hooks that the suite is to call.
func (checks checkSet) beforeSuite(ctx context.Context, next check.Suite) (suite.Hooks, error) {
	var hooks suite.Hooks
	for _, c := range checks {
		if err := c.BeforeSuite(ctx, next, &hooks); err != nil {
			return suite.Hooks{}, err
		}
	}
	return hooks, nil
}

// finish lets every check report, even after one has failed to.
func (checks checkSet) finish(ctx context.Context, run *check.Run, incomplete bool) (check.Report, error) {
	// If this fails, the checks still get the writes so far.
	_ = run.Recorder.Sync(ctx)
	report := check.Report{Incomplete: incomplete, Findings: event.Findings{Timeline: func() []event.TimelineEntry { return nil }}}
	var errs []error
	for _, c := range checks {
		announced := len(report.Failed)
		errs = append(errs, c.Finish(ctx, &report))
		for _, result := range report.Failed[announced:] {
			run.Emit(event.TestFinished{Result: result})
		}
		for _, warning := range report.Warnings {
			run.Emit(warning)
		}
		report.Warnings = nil
	}
	if ctx.Err() != nil {
		return report, ctx.Err()
	}
	return report, errors.Join(errs...)
}

// goImages returns those of the built images that the project builds from Go.
func goImages(settings *config.Config, built imageset.Set) imageset.Set {
	return slices.DeleteFunc(slices.Clone(built), func(image imageset.Image) bool {
		return !slices.ContainsFunc(settings.Images, func(spec config.Image) bool { return spec.Name == image.Name && spec.Go != "" })
	})
}
