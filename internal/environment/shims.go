package environment

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/api/imageset"
	"github.com/seatrial/seatrial/internal/cluster"
	"github.com/seatrial/seatrial/internal/project"
)

// Cache is the folder that all environments share.
func (e *Environment) Cache() string { return e.manager.Home.Cache }

// InstallKubeconfig returns the path of the administrator's kubeconfig that Converge writes.
func (e *Environment) InstallKubeconfig() string { return filepath.Join(e.dirAlias, installKubeconfig) }

// HoldScratch is MakeScratch for a command that may not have opened the environment. remove deletes the folder.
func (e *Environment) HoldScratch() (dir string, remove func(), err error) {
	release := func() {}
	// Only a shared environment is marked. In a throwaway one, this command's other folders would pass for abandoned.
	if !e.isThrowaway() {
		if release, err = e.manager.Home.MarkInUse(e.dirAlias); err != nil {
			return "", nil, err
		}
	}
	dir, err = e.MakeScratch()
	if err != nil {
		release()
		return "", nil, err
	}
	return dir, func() {
		_ = os.RemoveAll(dir) // What stays goes with the next command, or with the environment.
		release()
	}, nil
}

// StartAnother returns a new throwaway environment, converged to p, which the caller must Close. The two
// mask each other's secrets. It emits no progress, since it starts while a command of the user's is printing.
func (e *Environment) StartAnother(ctx context.Context, p *project.Project) (*Environment, error) {
	m := e.manager
	m.Emit = func(happened event.Event) {
		switch happened.(type) {
		case event.Warning, event.TestFinished:
			e.Emit(happened)
		}
	}
	if err := p.Render(ctx, m.Home.Cache, m.Emit); err != nil {
		return nil, err
	}
	another, err := m.createThrowaway(ctx, p)
	if err != nil {
		return nil, err
	}
	another.lifetime, another.secrets = Throwaway, e.secrets
	if err := another.Converge(ctx, p); err != nil {
		_ = another.Close(ctx) // Close fails only for an environment that is to stay up.
		return nil, err
	}
	return another, nil
}

// AddImages lets pods run images of the store that are not the project's builds.
func (e *Environment) AddImages(ctx context.Context, images imageset.Set) error {
	host, ok := e.cluster.(cluster.ImageHost)
	if !ok {
		return fmt.Errorf("the provider %q takes only the images of seatrial.yaml", e.state.Cluster.Provider)
	}
	images = slices.DeleteFunc(slices.Clone(images), func(image imageset.Image) bool {
		built, _ := e.state.Images.Match(image.Name)
		return built.ID == image.ID
	})
	for _, image := range images {
		if built, found := e.state.Images.Match(image.Name); found && !e.isThrowaway() {
			return fmt.Errorf("%s would hide every later build of %q from the environment that is up", image.Name, built.Name)
		}
	}
	return host.AddImages(ctx, images)
}
