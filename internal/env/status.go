package env

import (
	"os"
	"path/filepath"

	"github.com/seatrial/seatrial/internal/config"
)

// Status describes a folder's environment.
type Status struct {
	Project string
	// State and Server are set when it is up.
	State  *State
	Server string
	// Log is set when it is up, or has stopped by itself.
	Log string
	// Others are the other folders whose environments are up.
	Others []string
}

// Status looks at the folder's environment and changes nothing.
func (r Runner) Status(dir string) (Status, error) {
	project, err := config.Resolve(dir)
	if err != nil {
		return Status{}, err
	}
	status := Status{Project: project}
	own := r.Home.keptDir(project)
	if log := r.environmentIn(own).cluster.LogFile(); exists(log) {
		status.Log = log
	}
	e, err := r.running(project)
	if err != nil {
		return status, err
	}
	if e != nil {
		status.State, status.Server = &e.state, e.client.REST.Host
	}
	entries, _ := os.ReadDir(filepath.Dir(own))
	for _, entry := range entries {
		other := r.environmentIn(filepath.Join(filepath.Dir(own), entry.Name()))
		if state, err := readState(other.dir); err == nil && other.dir != own && other.cluster.Running() {
			status.Others = append(status.Others, state.Project)
		}
	}
	return status, nil
}
