package lab

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/environment"
	"github.com/seatrial/seatrial/internal/explore/world"
	"github.com/seatrial/seatrial/internal/project"
)

// Pool starts Labs, and keeps those that are not in use. It is safe for concurrent use.
type Pool struct {
	manager   environment.Manager
	maxIdle   int
	variables map[string]string

	// starting lets one cluster start at a time, which takes all of a small machine. It guards projects.
	starting chan struct{}
	projects map[string]*project.Project

	mu       sync.Mutex
	idle     []*Lab
	startups map[string]world.Startup
	closing  sync.WaitGroup
}

// NewPool takes a project that is rendered, and whose cluster has faults. Close the Pool when done.
func NewPool(manager environment.Manager, p *project.Project, maxIdle int) *Pool {
	return &Pool{
		manager: manager, maxIdle: maxIdle, variables: p.Variables, starting: make(chan struct{}, 1),
		projects: map[string]*project.Project{"": p}, startups: map[string]world.Startup{},
	}
}

// Variables returns the project's.
func (p *Pool) Variables() map[string]string { return p.variables }

// Get returns a Lab whose components are at a profile. Put it back afterwards.
func (p *Pool) Get(ctx context.Context, profile string) (*Lab, error) {
	if l := p.take(profile); l != nil {
		return l, nil
	}
	return p.Start(ctx, profile, event.Discard)
}

func (p *Pool) take(profile string) *Lab {
	p.mu.Lock()
	defer p.mu.Unlock()
	i := slices.IndexFunc(p.idle, func(l *Lab) bool { return l.profile == profile })
	if i < 0 {
		return nil
	}
	l := p.idle[i]
	p.idle = slices.Delete(p.idle, i, i+1)
	return l
}

// Start is Get for a cluster that nothing has run on. It tells emit how the start goes.
func (p *Pool) Start(ctx context.Context, profile string, emit event.Sink) (*Lab, error) {
	l, err := p.converge(ctx, profile, emit)
	if err != nil {
		return nil, err
	}
	if err := p.introduce(ctx, l); err != nil {
		l.close(ctx)
		return nil, err
	}
	return l, nil
}

// introduce finds a Lab's operator. The first of each profile also learns what that writes when it starts.
func (p *Pool) introduce(ctx context.Context, l *Lab) error {
	if err := l.findOperators(ctx); err != nil {
		return err
	}
	p.mu.Lock()
	startup, known := p.startups[l.profile]
	p.mu.Unlock()
	if known {
		l.startup = startup
		return nil
	}
	startup, err := l.learnStartup(ctx)
	if err != nil {
		return err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	l.startup, p.startups[l.profile] = startup, startup
	return nil
}

func (p *Pool) converge(ctx context.Context, profile string, emit event.Sink) (*Lab, error) {
	select {
	case p.starting <- struct{}{}:
		defer func() { <-p.starting }()
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	var started atomic.Bool
	defer started.Store(true)
	manager := p.manager
	manager.Emit = func(happened event.Event) {
		if !started.Load() {
			emit(happened)
		}
	}
	variant, err := p.projectAt(ctx, profile, manager.Emit)
	if err != nil {
		return nil, err
	}
	env, err := manager.Open(ctx, variant, environment.Separate)
	if err != nil {
		return nil, err
	}
	l := &Lab{profile: profile, project: variant, env: env}
	if err := env.Converge(ctx, variant); err != nil {
		l.close(ctx)
		return nil, err
	}
	return l, nil
}

func (p *Pool) projectAt(ctx context.Context, profile string, emit event.Sink) (*project.Project, error) {
	if variant := p.projects[profile]; variant != nil {
		return variant, nil
	}
	variant, err := p.projects[""].WithProfile(profile)
	if err != nil {
		return nil, err
	}
	if err := variant.Render(ctx, p.manager.Home.Cache, emit); err != nil {
		return nil, err
	}
	p.projects[profile] = variant
	return variant, nil
}

// Put takes a Lab back. It deletes one that is spoilt, and the one that has been idle longest if there are too many.
func (p *Pool) Put(ctx context.Context, l *Lab) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !l.spoilt {
		p.idle = append(p.idle, l)
		if len(p.idle) <= p.maxIdle {
			return
		}
		l, p.idle = p.idle[0], p.idle[1:]
	}
	p.closing.Go(func() { l.close(ctx) })
}

// Close deletes the clusters, which must all have been put back.
func (p *Pool) Close(ctx context.Context) {
	for _, l := range p.idle {
		p.closing.Go(func() { l.close(ctx) })
	}
	p.idle = nil
	p.closing.Wait()
}
