package environment

import (
	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/cluster"
	"github.com/seatrial/seatrial/internal/cluster/daemon"
	"github.com/seatrial/seatrial/internal/image"
	"github.com/seatrial/seatrial/internal/kube"
	"github.com/seatrial/seatrial/internal/project"
	"github.com/seatrial/seatrial/internal/project/input"
	"github.com/seatrial/seatrial/internal/secret"
	"github.com/seatrial/seatrial/internal/state"
)

// phase is what this command knows of an environment's cluster. It only moves forward.
type phase int

const (
	// notStarted has no client.
	notStarted phase = iota
	// connected has a client, which has not been used yet.
	connected
	// verified means that the API server has answered.
	verified
	// exited means that the cluster has ended, and the user has been told.
	exited
)

// Environment is a cluster with a project's images, components and users.
type Environment struct {
	// manager's Emit masks the secrets.
	manager Manager
	secrets *secret.Set

	// dir is the environment's folder. dirAlias is the path to it that variables can hold.
	dir, dirAlias string
	state         state.State

	cluster cluster.Cluster
	traits  cluster.Traits
	phase   phase
	client  *kube.Client
	// certManager is used only if the cluster does not run cert-manager itself.
	certManager             *daemon.Process
	forwarder, hostCommands *daemon.Process
	// store holds on to the images that it has built, until the cluster does.
	store *image.Store
	// usedStubs are those that this command has learnt of.
	usedStubs []string
	known     knownFaults
	// diskWriters is what this command has last said of a full disk.
	diskWriters string

	handle
}

// newEnvironment returns the environment in a folder, whether or not it is up.
// The positions are those of the keys under "cluster", if seatrial.yaml has been read.
func (m Manager) newEnvironment(dir string, saved state.State, positions map[string]input.Position) *Environment {
	secrets := &secret.Set{}
	project.AddSecretVariables(secrets, saved.Variables)
	m.Emit = m.Emit.Masking(secrets.Mask)
	provider := cluster.Lookup(saved.Cluster.Provider)
	spec := cluster.Spec{
		Name:      clusterName(dir),
		Settings:  saved.Cluster,
		Positions: positions,
		Project:   saved.Project,
		Variables: project.Assignments(saved.Variables),
		Dir:       dir,
		DirAlias:  m.Home.Alias(dir),
		Cache:     m.Home.Cache,
		Emit:      m.Emit,
	}
	return &Environment{
		manager:  m,
		secrets:  secrets,
		dir:      dir,
		dirAlias: spec.DirAlias,
		state:    saved,
		cluster:  provider.New(spec),
		traits:   provider.Traits,
		store:    image.OpenStore(m.Home.Cache),
	}
}

// newEnvironmentFor returns an environment for a project, which has not started.
func (m Manager) newEnvironmentFor(dir string, p *project.Project) *Environment {
	return m.newEnvironment(dir, state.State{Project: p.Dir, Cluster: p.Cluster, Options: p.Options, Variables: p.Variables}, p.ClusterAt)
}

// clusterName differs for each environment's folder, also between two homes.
func clusterName(dir string) string { return "seatrial-" + state.ID(dir)[:10] }

// Client returns the administrator's client. It is nil until the cluster has started.
func (e *Environment) Client() *kube.Client { return e.client }

// Cluster returns the cluster, so that callers can ask for its capabilities.
func (e *Environment) Cluster() cluster.Cluster { return e.cluster }

// Traits returns those of the cluster's provider.
func (e *Environment) Traits() cluster.Traits { return e.traits }

// State returns what is saved of the environment, such as its images and users.
func (e *Environment) State() state.State { return e.state }

// Secrets returns the values that must not be shown. Callers may add to them.
func (e *Environment) Secrets() *secret.Set { return e.secrets }

// Emit sends an event on, with the Secrets masked.
func (e *Environment) Emit(happened event.Event) { e.manager.Emit(happened) }

// FastPaths reports whether the cluster skips some of Kubernetes' waits.
func (e *Environment) FastPaths() bool {
	fast, ok := e.cluster.(cluster.FastPaths)
	return ok && fast.FastPaths()
}

// InstallOwner is the name that tells this project's objects from others' on the same cluster.
func (e *Environment) InstallOwner() string { return "seatrial-" + state.ID(e.state.Project) }

// MakeScratch makes a private folder for one run of the tests, which the caller removes.
func (e *Environment) MakeScratch() (string, error) { return state.MakeScratch(e.dirAlias) }

// isThrowaway is false for the environment of a project's folder, which other commands can find.
func (e *Environment) isThrowaway() bool {
	return e.dir != e.manager.Home.EnvironmentDir(e.state.Project)
}

func (e *Environment) isUp() bool { return e.state.Kubeconfig != "" && e.cluster.Running() }

func (e *Environment) isChildProcess() bool {
	_, ok := e.cluster.(cluster.ChildProcess)
	return ok
}

func (e *Environment) save() error { return e.state.Save(e.dir) }
