package testrun

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/environment"
	"github.com/seatrial/seatrial/internal/project"
	"github.com/seatrial/seatrial/internal/project/config"
	"github.com/seatrial/seatrial/internal/project/input"
	"github.com/seatrial/seatrial/internal/suite"
	"github.com/seatrial/seatrial/internal/sys/host"
)

const (
	// coresPerCluster and clusterMemory are what a cluster with an operator and its pods is expected to take.
	coresPerCluster    = 2
	clusterMemory      = 1500 << 20
	maxDefaultClusters = 4
)

// clusterCount returns how many clusters the run's tests are spread over.
func (t testRun) clusterCount(m environment.Manager, p *project.Project, affordable int) (int, error) {
	tests, serial := 0, 0
	failsFast := t.options.FailFast != nil && *t.options.FailFast
	isSafe := p.Traits().LinkedKubernetes && t.options.Resume == nil && !failsFast && isApart(p.Config)
	for _, run := range t.plan {
		isSafe = isSafe && len(run.entry.Setup) == 0 && isApart(run.project.Config)
		for _, test := range run.Tests() {
			isSafe = isSafe && (test.SelfContained || test.Skipped)
			if !test.WithPrevious {
				tests++
			}
			if !test.WithPrevious && !test.Concurrent && !test.Skipped {
				serial++
			}
		}
	}
	switch wanted := t.options.Clusters; {
	case wanted > 1 && p.Traits().Preexisting:
		return 0, input.Errorf(input.Position{},
			"--clusters makes clusters, and the provider %s has only one; use --provider embedded or kind", p.Cluster.Provider)
	case wanted > 0:
		return min(wanted, tests), nil
	case !isSafe || m.Home.HasEnvironment(p.Dir):
		return 1, nil
	}
	return max(1, min(serial, affordable)), nil
}

// isApart reports whether two of a project's clusters cannot meet on this machine.
func isApart(settings *config.Config) bool {
	return !slices.ContainsFunc(settings.Forwards, func(f config.Forward) bool { return f.Local != 0 }) &&
		!slices.ContainsFunc(settings.Components, func(c config.Component) bool { return c.Run != "" || c.Host != nil })
}

func affordableClusters() int {
	count := min(runtime.GOMAXPROCS(0)/coresPerCluster, maxDefaultClusters)
	if free, known := host.FreeMemory(); known {
		count = min(count, int(free/clusterMemory))
	}
	return count
}

// split prepares one run for each cluster. The whole run has shown the warnings about the tests' files.
func (r registry) split(ctx context.Context, m environment.Manager, p *project.Project, whole testRun, count int) ([]testRun, error) {
	m.Emit = event.Discard
	var parts []testRun
	for i := range count {
		own := whole.options
		own.Clusters, own.part = 1, suite.Shard{Index: i, Count: count}
		// Coverage adds up, so only the last cluster's is judged.
		if i < count-1 {
			own.Checks.Cover.Min = 0
		}
		part, err := r.prepare(ctx, m, p.Clone(), own)
		if err != nil {
			return nil, err
		}
		parts = append(parts, part)
	}
	return parts, nil
}

// executeParts runs them at once. The checks of each finish after those of the one before, and count what that has used.
func (t testRun) executeParts(ctx context.Context, m environment.Manager) (Outcome, error) {
	m.Emit(event.Note{Text: fmt.Sprintf("spreading the tests over %d clusters", len(t.parts))})
	m.Emit = warnOnce(m.Emit)
	total, errs := newOutcome(), make([]error, len(t.parts))
	var running sync.WaitGroup
	previous := make(chan struct{})
	close(previous)
	for i, part := range t.parts {
		turn, done := previous, make(chan struct{})
		previous = done
		part.earlier = func() check.Usage {
			<-turn
			return t.earlierUsage().With(total.usage)
		}
		own := m
		own.Emit = onCluster(i+1, m.Emit)
		running.Go(func() {
			defer close(done)
			outcome, err := part.execute(ctx, own, openWith(environment.Separate))
			if len(outcome.Results) == 0 {
				outcome = part.skipped()
			}
			<-turn
			total.add(outcome)
			errs[i] = err
		})
	}
	running.Wait()
	t.sortResults(total.Results)
	// The clusters are alike, so they mostly fail alike.
	err := errors.Join(slices.CompactFunc(errs, func(a, b error) bool { return fmt.Sprint(a) == fmt.Sprint(b) })...)
	if err != nil || slices.ContainsFunc(total.Results, skippedAfterFailure) {
		total.Permissions = event.OnlyDenials(total.Permissions)
	}
	return total, cmp.Or(ctx.Err(), err)
}

// sortResults puts them in the order that one cluster would have given. Those of the checks come last.
func (t testRun) sortResults(results []event.Result) {
	places := map[[2]string]int{}
	for _, run := range t.plan {
		for _, test := range run.Tests() {
			places[[2]string{run.Name(), test.Name}] = len(places) + 1
		}
		places[[2]string{run.Name()}] = len(places) + 1
	}
	placeOf := func(r event.Result) int {
		return cmp.Or(places[[2]string{r.Suite, r.Name}], places[[2]string{r.Suite}], len(places)+1)
	}
	slices.SortStableFunc(results, func(a, b event.Result) int { return cmp.Compare(placeOf(a), placeOf(b)) })
}

// onCluster gives each cluster's steps names of their own.
func onCluster(number int, emit event.Sink) event.Sink {
	named := func(step string) string { return fmt.Sprintf("%s (cluster %d)", step, number) }
	return func(happened event.Event) {
		switch e := happened.(type) {
		case event.StepStarted:
			e.Name = named(e.Name)
			happened = e
		case event.StepWaiting:
			e.Name = named(e.Name)
			happened = e
		case event.StepUnchanged:
			e.Name = named(e.Name)
			happened = e
		case event.StepFinished:
			e.Name = named(e.Name)
			happened = e
		case event.Note:
			if e.Step != "" {
				e.Step = named(e.Step)
			}
			happened = e
		}
		emit(happened)
	}
}
