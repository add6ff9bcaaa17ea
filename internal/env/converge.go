package env

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/seatrial/seatrial/internal/api/imageset"
	"github.com/seatrial/seatrial/internal/install"
	"github.com/seatrial/seatrial/internal/install/users"
	"github.com/seatrial/seatrial/internal/project/config"
	"github.com/seatrial/seatrial/internal/project/input"
)

// converge makes the environment what the project describes. The images are
// built while the cluster starts, and the first failure stops both.
func (e *environment) converge(ctx context.Context, p *project) error {
	return e.exclusively(ctx, func() error { return e.convergeLocked(ctx, p) })
}

func (e *environment) convergeLocked(ctx context.Context, p *project) error {
	if err := e.admit(p); err != nil {
		return err
	}
	ctx, fail := context.WithCancelCause(ctx)
	var images imageset.Set
	started, delivered := make(chan struct{}), make(chan struct{})
	defer func() {
		fail(nil)
		<-delivered
	}()
	go func() {
		defer close(delivered)
		var err error
		if images, err = e.provideImages(ctx, p, started); err != nil {
			fail(err)
		}
	}()
	awaitImages := func(waiter context.Context) (imageset.Set, error) {
		select {
		case <-delivered:
			return images, context.Cause(ctx)
		case <-waiter.Done():
			return nil, context.Cause(waiter)
		}
	}
	e.usedStubs = slices.DeleteFunc(e.usedStubs, func(name string) bool { return !p.Stubs.Has(name) })
	err := e.start(ctx, p)
	if err == nil {
		err = e.setStubs(ctx, p.Stubs)
	}
	if err == nil {
		close(started)
		err = e.whileUp(ctx, func(alive context.Context) error { return e.install(alive, p, awaitImages) })
		e.noteStubs(ctx)
	}
	if err == nil && slices.Contains(p.Stubs.Names(), config.AnyImage) {
		// A build with a misspelt name would otherwise quietly leave the operator a stub.
		p.noteUnusedImages(e.Emit)
	}
	return e.secrets.MaskError(cmp.Or(context.Cause(ctx), err))
}

// admit refuses a project that this environment cannot become.
func (e *environment) admit(p *project) error {
	p.plan.LearnSecrets(e.secrets)
	e.learnVariables(p.Variables)
	if !e.state.Cluster.Equal(p.Cluster) {
		return input.Errorf(input.Position{File: p.File}, `"cluster" has changed since the environment came up, in the file or through a flag or profile; run `+"`seatrial down` first")
	}
	e.state.Options, e.state.Variables = p.options, p.Variables
	if p.Cluster.Provider == config.Embedded || p.Cluster.Provider == config.Kind {
		return p.plan.RequireCertManager()
	}
	return nil
}

func (e *environment) install(ctx context.Context, p *project, images func(context.Context) (imageset.Set, error)) error {
	installer, err := e.installer(p.Config)
	if err != nil {
		return err
	}
	installer.Images, installer.Stubs = images, p.Stubs
	users := &users.Maker{Admin: e.client, Owner: e.owner(), Users: p.Users, Emit: e.Emit, Credentials: e.state.Users}
	// So that they do not pass for installed if this command is killed.
	for i := range e.state.Components {
		e.state.Components[i].Ready = false
	}
	if err := cmp.Or(e.route(ctx, p), e.save()); err != nil {
		return err
	}
	if err := e.usersStep(ctx, p, "credentials for ", users.Identify); err != nil {
		return err
	}
	roles, err := users.Objects()
	if err != nil {
		return err
	}
	ready, err := installer.Install(ctx, p.plan.Then("users' roles", roles))
	if err == nil {
		err = e.usersStep(ctx, p, "rights of ", users.Complete)
	} else if ctx.Err() == nil {
		p.noteUnusedImages(e.Emit)
	}
	if err == nil {
		e.state.Users = users.Credentials
	}
	e.state.Components = nil
	for _, component := range p.plan {
		e.state.Components = append(e.state.Components, ComponentState{Name: component.Name, Ready: slices.Contains(ready, component.Name)})
	}
	if err == nil {
		e.state.Images, err = images(ctx) // tests may use images that no component does
	}
	return errors.Join(err, e.save())
}

// usersStep shows no step where there are no users.
func (e *environment) usersStep(ctx context.Context, p *project, step string, work func(context.Context) error) error {
	if len(p.Users) == 0 {
		return work(ctx)
	}
	return e.Emit.Step(step+strings.Join(p.UserNames(), ", "), func() (string, error) { return "", work(ctx) })
}

// owner tells the project from others on its cluster.
func (e *environment) owner() string { return "seatrial-" + shortHash(e.state.Project) }

// installer takes the settings only for their undo commands, so they may be nil.
// Those of components that have left the file are remembered.
func (e *environment) installer(settings *config.Config) (*install.Installer, error) {
	if e.state.Undo == nil {
		e.state.Undo = map[string]string{}
	}
	for i := 0; settings != nil && i < len(settings.Components); i++ {
		if component := settings.Components[i]; component.Run != "" {
			e.state.Undo[component.Name] = component.Undo
		}
	}
	variables, err := e.commandEnv(installKubeconfig, "")
	installer := &install.Installer{
		Client: e.client, Owner: e.owner(), CertManager: e.certManager,
		Dir: e.state.Project, Env: variables, Undo: e.state.Undo, ForceConflicts: e.ForceConflicts, Secrets: e.secrets, Emit: e.Emit,
	}
	if e.embedded != nil {
		installer.CertManager, installer.FastPath = e.embedded, !e.state.Cluster.StockWaits
	}
	return installer, err
}

// uninstall reports whether anything was installed. It saves nothing, so that it works on a full disk.
func (e *environment) uninstall(ctx context.Context, settings *config.Config) (bool, error) {
	installer, err := e.installer(settings)
	if err != nil {
		return false, err
	}
	found, err := installer.Uninstall(ctx)
	if err != nil {
		return found, e.secrets.MaskError(cmp.Or(ctx.Err(), err))
	}
	e.state.Components, e.state.Users = nil, nil
	return found, nil
}
