package testrun

import (
	"context"
	"slices"

	"github.com/seatrial/seatrial/internal/environment"
	"github.com/seatrial/seatrial/internal/project"
	"github.com/seatrial/seatrial/internal/project/config"
	"github.com/seatrial/seatrial/internal/project/input"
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
func (r registry) plan(ctx context.Context, m environment.Manager, p *project.Project, selection Selection) (plan, error) {
	if err := p.RunPrepare(ctx, m.Emit); err != nil {
		return nil, err
	}
	suites, err := input.Interruptible(ctx, func() ([]loadedSuite, error) { return r.load(p.Config, selection, m.Emit) })
	if err != nil {
		return nil, err
	}
	var runs plan
	byProfile := map[string]*project.Project{}
	for _, s := range suites {
		if len(s.Tests()) == 0 {
			continue
		}
		variant, rendered := byProfile[s.entry.Profile]
		if !rendered {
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
	if err := p.Render(ctx, m.Home.Cache, m.Emit); err != nil {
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
