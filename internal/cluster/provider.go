package cluster

import (
	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/project/config"
	"github.com/seatrial/seatrial/internal/project/input"
)

// Provider is one way to get a cluster.
type Provider struct {
	// Name is the value of "provider" in seatrial.yaml.
	Name string
	Traits
	// New returns an environment's cluster. It must have no effect, since it is also called to look at or delete one.
	New func(Spec) Cluster
}

// Traits are what is known of a provider's clusters before there is one.
type Traits struct {
	// Preexisting clusters belong to the user. seatrial uninstalls from them, and never creates or deletes them.
	Preexisting bool
	// StartsEmpty clusters have only Kubernetes in them, so a project must install cert-manager if it needs that.
	StartsEmpty bool
	// ChoosesVersion clusters are made with the version of Kubernetes that the project names.
	ChoosesVersion bool
	// LinkedKubernetes clusters run the Kubernetes that is compiled into seatrial, which can emulate a few earlier versions.
	LinkedKubernetes bool
	// Journal clusters serve the journal of writes and permissions, which some checks need.
	Journal bool
	// Faults clusters can trace every change, and make an operator's requests fail.
	Faults bool
	// HostCommands clusters can run a command on this machine in the place of a container.
	HostCommands bool
}

// Spec is what a provider is told about an environment.
type Spec struct {
	// Name is unique to the environment, and valid as a DNS label.
	Name     string
	Settings config.Cluster
	// Positions has the place of keys under "cluster", for errors. It is nil when seatrial.yaml was not read.
	Positions map[string]input.Position
	// Project is the project's folder, and Variables are its variables, as NAME=VALUE.
	Project   string
	Variables []string
	// Dir is the environment's private folder. DirAlias leads to the same folder while this
	// process lives, and has no colon, so that it can stand in KUBECONFIG.
	Dir, DirAlias string
	// Cache is the folder that all environments share.
	Cache string
	Emit  event.Sink
}

var registered []Provider

// Register makes providers known, to Lookup and as values of "provider". It is called during initialisation.
func Register(providers ...Provider) {
	for _, provider := range providers {
		registered = append(registered, provider)
		config.AddProvider(provider.Name)
	}
}

// Lookup returns the provider with a name. An environment whose state is missing or
// damaged names none, and gets the one that was registered first.
func Lookup(name string) Provider {
	for _, provider := range registered {
		if provider.Name == name {
			return provider
		}
	}
	return registered[0]
}
