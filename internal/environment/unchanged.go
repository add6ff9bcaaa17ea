package environment

import (
	"context"
	"slices"

	"github.com/seatrial/seatrial/internal/api/imageset"
	"github.com/seatrial/seatrial/internal/install"
	"github.com/seatrial/seatrial/internal/install/users"
	"github.com/seatrial/seatrial/internal/project"
	"github.com/seatrial/seatrial/internal/state"
)

// Render readies a project for Converge. It leaves the rendering to Converge if the folder's environment
// was installed from the same inputs, since that then needs none unless an image or an object has changed.
func (m Manager) Render(ctx context.Context, p *project.Project) error {
	if err := p.RunPrepare(ctx, m.Home.Cache, m.Emit); err != nil {
		return err
	}
	// On other clusters, the checks need the plan.
	if p.Traits().Journal {
		p.Inputs = p.InstallInputs()
	}
	if p.Inputs != "" && m.Home.HasEnvironment(p.Dir) {
		if e, _ := m.find(p.Dir); p.Inputs == e.state.Installed.Inputs && e.isUp() {
			return nil
		}
	}
	return p.Render(ctx, m.Home.Cache, m.Emit)
}

// isInstalled reports whether an install would change nothing, and if so says that of each component.
func (e *Environment) isInstalled(ctx context.Context, p *project.Project, installer *install.Installer) bool {
	if p.Inputs == "" || p.Inputs != e.state.Installed.Inputs || slices.ContainsFunc(e.state.Users, users.Credential.Due) {
		return false
	}
	if e.CertManagerExited(ctx) || e.state.HostCommands != "" && !e.hostCommands.Running(ctx) {
		return false
	}
	images, err := installer.Images(ctx)
	isSame := func(a, b imageset.Image) bool { return a.Name == b.Name && a.ID == b.ID }
	if err != nil || !slices.EqualFunc(images, e.state.Images, isSame) {
		return false
	}
	if objects, err := installer.Fingerprint(ctx); err != nil || objects != e.state.Installed.Objects {
		return false
	}
	for _, name := range e.state.ComponentNames() {
		e.manager.Emit.Unchanged("install " + name)
	}
	return true
}

// rememberInstall is called after one has succeeded. Without it, the next is only slower.
func (e *Environment) rememberInstall(ctx context.Context, p *project.Project, installer *install.Installer) {
	if p.Inputs == "" || e.isThrowaway() {
		return
	}
	if objects, err := installer.Fingerprint(ctx); err == nil {
		e.state.Installed = state.Installed{Inputs: p.Inputs, Objects: objects}
	}
}
