package environment

import (
	"cmp"
	"context"
	"slices"

	"github.com/seatrial/seatrial/internal/api/imageset"
	"github.com/seatrial/seatrial/internal/project"
	"github.com/seatrial/seatrial/internal/project/config"
	"github.com/seatrial/seatrial/internal/project/input"
	"github.com/seatrial/seatrial/internal/state"
)

// Converge makes the environment what the project describes: it starts the cluster if need
// be, builds and loads the images, and installs the components and users. The project must
// have been rendered, or passed to Manager.Render. Converge may be called again, with a changed project.
func (e *Environment) Converge(ctx context.Context, p *project.Project) error {
	err := e.lockAndConverge(ctx, p)
	// Without a cluster the lock is kept, so that no command joins what Close is about to remove.
	if e.lifetime.runsTests() && e.phase != notStarted {
		e.unlock()
	}
	if err != nil && e.joined {
		e.manager.Home.CleanCache() // A build may have been cut short.
	}
	return err
}

func (e *Environment) lockAndConverge(ctx context.Context, p *project.Project) error {
	if err := e.relock(ctx); err != nil {
		return err
	}
	if err := e.validate(p); err != nil {
		return err
	}
	commands, err := e.refreshHostCommands(ctx, p, true)
	if err != nil {
		return e.secrets.MaskError(err)
	}
	idle, err := e.idleImages(ctx, p, commands)
	if err != nil {
		return err
	}
	// The images are built while the cluster starts, and the first failure stops both.
	ctx, fail := context.WithCancelCause(ctx)
	build := e.startImageBuild(ctx, p, idle, fail)
	defer func() {
		fail(nil)
		<-build.done
	}()
	err = e.startAndInstall(ctx, p, build)
	return e.secrets.MaskError(cmp.Or(context.Cause(ctx), err))
}

// relock takes the lock again if Converge has let go of it, and reads what other commands have changed since.
func (e *Environment) relock(ctx context.Context) error {
	if e.lock != nil || e.isThrowaway() {
		return nil
	}
	lock, err := e.manager.lock(ctx, e.state.Project)
	if err != nil {
		return err
	}
	e.lock = lock
	current, err := state.Read(e.dir)
	if err != nil {
		return err
	}
	if current.Kubeconfig != e.state.Kubeconfig {
		return errTakenDown
	}
	e.state = current
	return nil
}

// validate refuses a project that this environment cannot become. Otherwise it takes over the project's options and variables.
func (e *Environment) validate(p *project.Project) error {
	p.Plan.LearnSecrets(e.secrets)
	project.AddSecretVariables(e.secrets, p.Variables)
	if err := e.checkCluster(p); err != nil {
		return err
	}
	if err := checkHostCommands(p); err != nil {
		return err
	}
	e.state.Options = p.Options
	e.state.Variables = p.Variables
	if e.traits.StartsEmpty {
		return p.Plan.RequireCertManager()
	}
	return nil
}

// checkCluster refuses a project that describes another cluster. It may spell the same version of Kubernetes in another way.
func (e *Environment) checkCluster(p *project.Project) error {
	wanted := p.Cluster
	wanted.Version = e.state.Cluster.Version
	if !e.state.Cluster.Equal(wanted) {
		return input.Errorf(input.Position{File: p.File},
			"\"cluster\" has changed since the environment came up, in the file or through a flag or profile; run `seatrial down` first")
	}
	running := e.state.Kubernetes
	if p.Cluster.Version == wanted.Version || p.Kubernetes() == running || p.Cluster.Version != "" && p.AcceptsKubernetes(running) {
		return nil
	}
	return input.Errorf(p.ClusterAt["version"],
		"\"cluster\" has changed since the environment came up: it runs Kubernetes %s, not %s; run `seatrial down` first",
		running, cmp.Or(p.Kubernetes(), "the provider's default"))
}

func (e *Environment) startAndInstall(ctx context.Context, p *project.Project, build *imageBuild) error {
	e.usedStubs = slices.DeleteFunc(e.usedStubs, func(name string) bool { return !p.Stubs.Has(name) })
	if err := e.start(ctx, p); err != nil {
		return err
	}
	if err := e.setStubs(ctx, p.Stubs); err != nil {
		return err
	}
	close(build.clusterStarted)
	err := e.WhileUp(ctx, func(alive context.Context) error {
		if err := e.install(alive, p, build.wait); err != nil {
			return err
		}
		_, err := e.refreshHostCommands(alive, p, false)
		return err
	})
	e.noteStubs(ctx)
	if err != nil {
		return err
	}
	if slices.Contains(p.Stubs.Names(), config.AnyImage) {
		// A build with a misspelt name would otherwise quietly leave the operator a stub.
		p.NoteUnusedImages(e.Emit)
	}
	return nil
}

// imageBuild is the building and loading of a project's images, in the background.
type imageBuild struct {
	clusterStarted, done chan struct{}
	// images and err are set before done is closed.
	images imageset.Set
	err    error
}

func (e *Environment) startImageBuild(
	ctx context.Context, p *project.Project, keep imageset.Set, fail context.CancelCauseFunc,
) *imageBuild {
	build := &imageBuild{clusterStarted: make(chan struct{}), done: make(chan struct{})}
	go func() {
		defer close(build.done)
		build.images, build.err = e.buildAndLoadImages(ctx, p, keep, build.clusterStarted)
		if build.err != nil {
			fail(build.err)
		}
	}()
	return build
}

func (b *imageBuild) wait(ctx context.Context) (imageset.Set, error) {
	select {
	case <-b.done:
		return b.images, b.err
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}
