package testrun

import (
	"context"
	"path/filepath"
	"slices"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/environment"
	"github.com/seatrial/seatrial/internal/project"
	"github.com/seatrial/seatrial/internal/project/config"
	"github.com/seatrial/seatrial/internal/project/input"
	"github.com/seatrial/seatrial/internal/suite"
)

// suiteRun is a suite that is to run, and the project with that suite's profile applied.
type suiteRun struct {
	loadedSuite
	project *project.Project
}

// hasOwnClusters is a suite that does not run on the environment's cluster.
type hasOwnClusters interface {
	UseProject(environment.Manager, *project.Project)
}

// plan has the suites in the order in which they run. Those with the same profile share a project.
type plan []suiteRun

// plan loads the selected suites and renders each profile that they name, so that
// mistakes are found before any cluster starts. The plan has at least one suite.
func (r registry) plan(ctx context.Context, m environment.Manager, p *project.Project, selection Selection) (plan, event.Shard, error) {
	if err := p.RunPrepare(ctx, m.Home.Cache, m.Emit); err != nil {
		return nil, event.Shard{}, err
	}
	loaded, err := input.Interruptible(ctx, func() (selected, error) { return r.loadInOrder(p.Config, selection, m.Emit) })
	if err != nil {
		return nil, event.Shard{}, err
	}
	runs, err := planSuites(ctx, m, p, loaded.suites)
	return runs, loaded.shard, err
}

// loadInOrder is load, but in a watch it puts first the tests that have changed or failed. They get
// copies of their suites, so that they also have the machine to themselves.
func (r registry) loadInOrder(settings *config.Config, selection Selection, emit event.Sink) (selected, error) {
	all, err := r.load(settings, selection, emit)
	if err != nil || selection.changed == nil {
		return all, err
	}
	isFirst := func(s suite.Suite, test suite.Test) bool {
		folder := filepath.Dir(config.RealPath(test.File))
		hasChanged := slices.ContainsFunc(selection.changed, func(path string) bool { return config.Within(path, folder) })
		return selection.history.hasFailed(s, test) || hasChanged && !test.IsCommand
	}
	isLater := func(s suite.Suite, test suite.Test) bool { return !isFirst(s, test) }
	if !anyTest(suitesOf(all.suites), isFirst) || !anyTest(suitesOf(all.suites), isLater) {
		return all, nil
	}
	later, err := r.load(settings, selection, event.Discard)
	narrow(suitesOf(all.suites), isFirst)
	narrow(suitesOf(later.suites), isLater)
	all.suites = append(all.suites, later.suites...)
	return all, err
}

func planSuites(ctx context.Context, m environment.Manager, p *project.Project, suites []loadedSuite) (plan, error) {
	var runs plan
	byProfile := map[string]*project.Project{}
	for _, s := range suites {
		if len(s.Tests()) == 0 {
			continue
		}
		variant, rendered := byProfile[s.entry.Profile]
		if !rendered {
			var err error
			if variant, err = renderProfile(ctx, m, p, s.entry.Profile); err != nil {
				return nil, err
			}
			byProfile[s.entry.Profile] = variant
		}
		if err := config.CheckUser(s.entry.At, s.entry.As, variant.UserNames()); err != nil {
			return nil, err
		}
		if own, ok := s.Suite.(hasOwnClusters); ok {
			own.UseProject(m, variant)
		}
		runs = append(runs, suiteRun{loadedSuite: s, project: variant})
	}
	return runs, nil
}

// renderProfile returns p itself for an empty profile.
func renderProfile(ctx context.Context, m environment.Manager, p *project.Project, profile string) (*project.Project, error) {
	if profile != "" {
		base := p
		var err error
		if p, err = input.Interruptible(ctx, func() (*project.Project, error) { return base.WithProfile(profile) }); err != nil {
			return nil, err
		}
	}
	if err := m.Render(ctx, p); err != nil {
		return nil, err
	}
	return p, nil
}

// projects returns each of the plan's once.
func (runs plan) projects() []*project.Project {
	var projects []*project.Project
	for _, run := range runs {
		if !slices.Contains(projects, run.project) {
			projects = append(projects, run.project)
		}
	}
	return projects
}
