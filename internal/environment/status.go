package environment

import (
	"github.com/seatrial/seatrial/internal/project/config"
	"github.com/seatrial/seatrial/internal/state"
)

// Status describes a folder's environment.
type Status struct {
	Project string
	// State, Cluster and Server are set when it is up. Cluster is a description in a few words.
	State           *state.State
	Cluster, Server string
	// Watched is set when it ends with a watch.
	Watched bool
	// Log is the cluster's own, when it is up or has stopped by itself.
	Log string
	// Others are the other folders whose environments are up.
	Others []string
}

// Status looks at the folder's environment and changes nothing.
func (m Manager) Status(dir string) (Status, error) {
	projectDir, err := config.Resolve(dir)
	if err != nil {
		return Status{}, err
	}
	e, err := m.find(projectDir)
	if err != nil {
		return Status{}, err
	}
	status := Status{Project: projectDir}
	if log := e.cluster.LogFile(); state.Exists(log) {
		status.Log = log
	}
	if e.isUp() {
		if err := e.connect(); err != nil {
			return Status{}, err
		}
		status.State = &e.state
		status.Cluster = e.describeCluster()
		status.Server = e.client.REST.Host
		status.Watched = state.HasOwner(e.dir)
	} else {
		m.warn(e.withRemedy(e.exitError()))
	}
	for _, other := range m.allUp() {
		if other.state.Project != projectDir {
			status.Others = append(status.Others, other.state.Project)
		}
	}
	return status, nil
}
