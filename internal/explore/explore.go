// Package explore hunts for bugs in an operator. It replays the project's workloads with
// faults and changes, compares each run with an unperturbed one, and confirms and shrinks
// what differs. docs/internals/explore.md says how the packages beneath it fit together.
package explore

import (
	"context"
	"path/filepath"
	"runtime"
	"time"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/environment"
	"github.com/seatrial/seatrial/internal/explore/lab"
	"github.com/seatrial/seatrial/internal/explore/trial"
	"github.com/seatrial/seatrial/internal/explore/workload"
	"github.com/seatrial/seatrial/internal/project"
	"github.com/seatrial/seatrial/internal/project/input"
	"github.com/seatrial/seatrial/internal/suite"
	"github.com/seatrial/seatrial/internal/sys/host"
)

const (
	maxDefaultParallel = 8
	// clusterMemory is what a cluster with an operator and its pods is expected to take.
	clusterMemory = 800 << 20
	// spareClusters are those that record the tests and confirm findings.
	spareClusters = 1 + maxConfirming
)

// Options are the choices for one search.
type Options struct {
	// Budget counts from when the first cluster is ready.
	Budget time.Duration
	Seed   int64
	// Only is empty for all kinds.
	Only []trial.Kind
	// Parallel is how many trials run at once. If it is zero, that depends on the machine.
	Parallel int
	Shard    suite.Shard
	// Verbose emits a note for each run.
	Verbose bool
	// RunTests runs the project's tests one at a time, on a cluster of their own.
	RunTests func(context.Context, environment.Manager, *project.Project, suite.Observer) error
}

// Search explores the project in a folder. Even with an error, it returns what it has found so far.
func Search(ctx context.Context, m environment.Manager, dir string, options Options) (event.Exploration, error) {
	p, err := load(ctx, m, dir)
	if err != nil {
		return event.Exploration{}, err
	}
	samples, err := workload.Samples(p.Config, m.Emit)
	if err != nil {
		return event.Exploration{}, err
	}
	if options.Parallel == 0 {
		options.Parallel = defaultParallel()
	}
	pool := lab.NewPool(m, p, options.Parallel)
	defer pool.Close(ctx)
	first, err := pool.Start(ctx, "", m.Emit)
	if err != nil {
		return event.Exploration{}, err
	}
	m.Emit(event.Note{Text: "exploring " + first.Operators()})
	pool.Put(ctx, first)

	s := newSearch(m, p, pool, options)
	for _, sample := range samples {
		s.addWorkload(sample, nil)
	}
	err = s.run(ctx)
	exploration := s.outcome()
	exploration.Project, exploration.Interrupted = filepath.Base(p.Dir), ctx.Err() != nil
	return exploration, err
}

// load returns a project that is rendered. It inherits nothing from an environment that is up, since that is never used.
func load(ctx context.Context, m environment.Manager, dir string) (*project.Project, error) {
	p, err := input.Interruptible(ctx, func() (*project.Project, error) { return project.Load(dir, m.Options) })
	if err != nil {
		return nil, err
	}
	if !p.Traits().Faults {
		return nil, input.Errorf(input.Position{},
			"explore runs only on clusters that it makes itself, with the embedded API server, and not with the provider %s; "+
				"use --provider embedded, on Linux", p.Cluster.Provider)
	}
	if len(p.Components) == 0 {
		return nil, input.Errorf(input.Position{File: p.File},
			`explore found no operator: the project has no "components"; `+"`seatrial init` writes them")
	}
	p = p.WithFaults()
	return p, p.Render(ctx, m.Home.Cache, m.Emit)
}

// defaultParallel is above the number of cores, since a trial mostly waits.
func defaultParallel() int {
	parallel := min(runtime.GOMAXPROCS(0)+1, maxDefaultParallel)
	if free, known := host.FreeMemory(); known {
		parallel = min(parallel, int(free/clusterMemory)-spareClusters)
	}
	return max(parallel, 1)
}
