package testrun

import (
	"context"
	"slices"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/environment"
	"github.com/seatrial/seatrial/internal/kube"
	"github.com/seatrial/seatrial/internal/project"
	"github.com/seatrial/seatrial/internal/project/config"
	"github.com/seatrial/seatrial/internal/project/input"
	"github.com/seatrial/seatrial/internal/suite"
)

// Observe runs a project's tests one at a time, on a cluster of their own and with no check, for the sake of
// an observer. It leaves out the suites that do not use that cluster, and does not say how the tests have ended.
func Observe(ctx context.Context, m environment.Manager, p *project.Project, observer suite.Observer) error {
	options := TestOptions{Options: suite.Options{Parallel: 1, RepeatCount: 1, FailFast: new(false)}}
	for _, entry := range p.Tests {
		if !entry.Envtest && entry.Findings == "" && !slices.Contains(entry.Shims, config.KindShim) {
			options.Suites = append(options.Suites, entry.Name)
		}
	}
	if len(options.Suites) == 0 {
		return input.Errorf(input.Position{File: p.File}, "no suite runs on the project's cluster")
	}
	options.Clusters = 1
	r := builtins()
	r.checks = []check.Factory{func(check.Options) check.Check { return &observing{observer: observer} }}
	_, err := r.test(ctx, m, p, options, openWith(environment.Separate))
	return err
}

type observing struct {
	check.Base
	observer suite.Observer
	client   *kube.Client
}

func (o *observing) Start(_ context.Context, run *check.Run) { o.client = run.Client }

func (o *observing) BeforeSuite(ctx context.Context, next check.Suite, hooks *suite.Hooks) error {
	hook, err := o.observer.BeforeSuite(ctx, o.client, next.Entry)
	hooks.Step = append(hooks.Step, hook)
	return err
}
