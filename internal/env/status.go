package env

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/seatrial/seatrial/internal/api/control"
	"github.com/seatrial/seatrial/internal/kube"
	"github.com/seatrial/seatrial/internal/project/config"
)

// Status describes a folder's environment.
type Status struct {
	Project string
	// State and Server are set when it is up.
	State  *State
	Server string
	// Watched is set when it ends with a watch.
	Watched bool
	// Log is an embedded cluster's, when it is up or has stopped by itself.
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
	if log := filepath.Join(r.Home.keptDir(project), control.Log); exists(log) {
		status.Log = log
	}
	e, err := r.running(project)
	if err != nil {
		return status, err
	}
	if e != nil {
		status.State, status.Server, status.Watched = &e.state, e.client.REST.Host, e.isOnLoan()
	} else if dead, err := r.saved(r.Home.keptDir(project)); err == nil {
		r.warn(dead.withRemedy(dead.death()))
	}
	for _, other := range r.keptEnvironments() {
		if other.state.Project != project {
			status.Others = append(status.Others, other.state.Project)
		}
	}
	return status, nil
}

// keptEnvironments returns those of all folders that are up.
func (r Runner) keptEnvironments() []*environment {
	var up []*environment
	parent := r.Home.environmentsDir()
	entries, _ := os.ReadDir(parent)
	for _, entry := range entries {
		if e, err := r.saved(filepath.Join(parent, entry.Name())); err == nil && e.isUp() {
			up = append(up, e)
		}
	}
	return up
}

// DescribeCluster says in a few words what the cluster is.
func (s State) DescribeCluster() string {
	description := fmt.Sprintf("%s, Kubernetes %s", s.Cluster.Provider, s.Kubernetes)
	switch {
	case s.Cluster.Provider == config.Existing || s.Cluster.Provider == config.Commands:
		if client, err := kube.New([]byte(s.Kubeconfig)); err == nil {
			description += fmt.Sprintf(", context %s at %s", client.ContextName(), client.REST.Host)
		}
	case s.Cluster.KindConfig != "":
	case s.Cluster.Nodes == 1:
		description += ", 1 node"
	default:
		description += fmt.Sprintf(", %d nodes", s.Cluster.Nodes)
	}
	return description
}
