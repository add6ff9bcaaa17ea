package environment

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/project/config"
	"github.com/seatrial/seatrial/internal/state"
)

// Down deletes the folder's environment, if it has one. The folder itself may be
// gone. From a preexisting cluster it only uninstalls.
func (m Manager) Down(ctx context.Context, dir string) error {
	projectDir, err := config.Resolve(dir)
	if err != nil {
		projectDir, _ = filepath.Abs(dir)
		if !state.Exists(m.Home.EnvironmentDir(projectDir)) {
			return err
		}
	}
	// Deferred, so that it comes after the cluster has let go of what it held.
	defer m.cleanUp(ctx)
	if !m.Home.HasEnvironment(projectDir) {
		m.Emit(event.Note{Text: "no environment is up for " + projectDir + m.upAboveHint(projectDir)})
		return nil
	}
	lock, err := m.lock(ctx, projectDir)
	if err != nil {
		return err
	}
	defer lock.Unlock()

	e, err := m.find(projectDir)
	if errors.Is(err, state.ErrNewer) {
		return err
	}
	// Only an embedded cluster can be deleted without its state, and only that one has a log here.
	if err != nil && !state.Exists(e.cluster.LogFile()) {
		m.warn(errors.New("the environment's state cannot be read, so a cluster of kind's or of a command's stays; its name is " +
			clusterName(e.dir)))
	}
	m.warn(e.exitError())
	hasClient := e.isUp() && e.connect() == nil
	if hasClient && e.traits.Preexisting {
		if err := e.uninstallIfReachable(ctx); err != nil {
			return err
		}
	}
	return e.delete(ctx)
}

func (e *Environment) uninstallIfReachable(ctx context.Context) error {
	if err := e.askVersion(ctx); err != nil {
		e.Emit(event.Warning{Text: fmt.Sprintf("%v; what is installed there stays until `seatrial uninstall`", err)})
		return ctx.Err()
	}
	// The file may be gone or broken, and then the remembered undo commands serve.
	settings, _ := config.Load(e.state.Project, e.state.Options)
	if _, err := e.uninstall(ctx, settings, nil); err != nil {
		return err
	}
	e.Emit(event.Note{Text: "the cluster stays: " + e.describeCluster()})
	return nil
}
