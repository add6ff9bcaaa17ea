package environment

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/seatrial/seatrial/internal/api/imageset"
	"github.com/seatrial/seatrial/internal/cluster"
	"github.com/seatrial/seatrial/internal/install"
	"github.com/seatrial/seatrial/internal/install/users"
	"github.com/seatrial/seatrial/internal/project"
	"github.com/seatrial/seatrial/internal/project/config"
	"github.com/seatrial/seatrial/internal/state"
)

// install brings the forwards, components and users to what the project says, and saves how far it got.
func (e *Environment) install(ctx context.Context, p *project.Project, images func(context.Context) (imageset.Set, error)) error {
	isFromEarlierRelease := e.traits.Preexisting && e.state.Machine == ""
	if err := e.nameMachine(); err != nil {
		return err
	}
	installer, err := e.installer(p.Config)
	if err != nil {
		return err
	}
	if isFromEarlierRelease {
		installer.Sharing.EarlierComponents = e.state.ComponentNames()
	}
	installer.Images = images
	installer.Stubs = p.Stubs
	if e.isInstalled(ctx, p, installer) {
		return errors.Join(e.convergeNetwork(ctx, p), e.save())
	}
	if err := p.Render(ctx, e.manager.Home.Cache, e.Emit); err != nil {
		return err
	}
	p.Plan.LearnSecrets(e.secrets)
	e.state.Installed = state.Installed{}
	// Marked first, so that the components do not pass for installed if this command is killed.
	for i := range e.state.Components {
		e.state.Components[i].Ready = false
	}
	// The state is saved even after a failure, since the forwards may have changed.
	if err := errors.Join(e.convergeNetwork(ctx, p), e.convergeHostCommands(ctx, p), e.save()); err != nil {
		return err
	}
	if err := e.installComponentsAndUsers(ctx, p, installer); err != nil {
		return errors.Join(err, e.save())
	}
	// Tests may use images that no component does.
	if e.state.Images, err = images(ctx); err == nil {
		e.rememberInstall(ctx, p, installer)
	}
	return errors.Join(err, e.save())
}

func (e *Environment) installComponentsAndUsers(ctx context.Context, p *project.Project, installer *install.Installer) error {
	maker := &users.Maker{Admin: e.client, Owner: e.InstallOwner(), Users: p.Users, Emit: e.Emit, Credentials: e.state.Users}
	if err := e.usersStep(ctx, p, "credentials for ", maker.Identify); err != nil {
		return err
	}
	roles, err := maker.Objects()
	if err != nil {
		return err
	}
	ready, err := installer.Install(ctx, p.Plan.Then(install.RolesComponent, roles))
	e.state.Components = nil
	for _, component := range p.Plan {
		isReady := slices.Contains(ready, component.Name)
		e.state.Components = append(e.state.Components, state.Component{Name: component.Name, Ready: isReady})
	}
	if err != nil {
		if ctx.Err() == nil {
			p.NoteUnusedImages(e.Emit)
		}
		return err
	}
	if err := e.usersStep(ctx, p, "permissions of ", maker.Complete); err != nil {
		return err
	}
	e.state.Users = maker.Credentials
	return nil
}

// usersStep shows no step where there are no users.
func (e *Environment) usersStep(ctx context.Context, p *project.Project, step string, work func(context.Context) error) error {
	if len(p.Users) == 0 {
		return work(ctx)
	}
	return e.manager.Emit.Step(step+strings.Join(p.UserNames(), ", "), func() (string, error) { return "", work(ctx) })
}

// installer takes the settings only for their undo commands, so they may be nil.
func (e *Environment) installer(settings *config.Config) (*install.Installer, error) {
	e.rememberUndoCommands(settings)
	environ, err := e.commandEnv(installKubeconfig, "")
	if err != nil {
		return nil, err
	}
	client, err := e.client.Limited(install.MaxRequests)
	if err != nil {
		return nil, err
	}
	return &install.Installer{
		Client:         client,
		ID:             e.installID(),
		Sharing:        e.sharing(),
		CertManager:    e.builtInCertManager(),
		FastPath:       e.FastPaths(),
		Dir:            e.state.Project,
		Env:            environ,
		Undo:           e.state.Undo,
		ForceConflicts: e.manager.ForceConflicts,
		Secrets:        e.secrets,
		Emit:           e.Emit,
	}, nil
}

func (e *Environment) builtInCertManager() cluster.CertManager {
	if certManager, ok := e.cluster.(cluster.CertManager); ok {
		return certManager
	}
	return e.certManager
}

// CertManagerExited reports whether the built-in cert-manager's process has ended by itself.
func (e *Environment) CertManagerExited(ctx context.Context) bool {
	return e.builtInCertManager().CertManagerExited(ctx)
}

// rememberUndoCommands keeps each command for the time when its component has left seatrial.yaml.
func (e *Environment) rememberUndoCommands(settings *config.Config) {
	if e.state.Undo == nil {
		e.state.Undo = map[string]string{}
	}
	if settings == nil {
		return
	}
	for _, component := range settings.Components {
		if component.Run != "" {
			e.state.Undo[component.Name] = component.Undo
		}
	}
}

// uninstall reports whether anything was installed. It saves nothing, so that it works on a full disk.
func (e *Environment) uninstall(ctx context.Context, settings *config.Config, others *install.Others) (bool, error) {
	installer, err := e.installer(settings)
	if err != nil {
		return false, err
	}
	found, err := installer.Uninstall(ctx, others)
	if err != nil {
		return found, e.secrets.MaskError(cmp.Or(ctx.Err(), err))
	}
	e.state.Components = nil
	e.state.Users = nil
	e.state.Installed = state.Installed{}
	return found, nil
}
