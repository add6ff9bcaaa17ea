// Package existing is the provider that uses a cluster which the user names, and never deletes it.
package existing

import (
	"context"

	"github.com/seatrial/seatrial/internal/cluster"
	"github.com/seatrial/seatrial/internal/cluster/remote"
	"github.com/seatrial/seatrial/internal/kube"
	"github.com/seatrial/seatrial/internal/project/config"
	"github.com/seatrial/seatrial/internal/project/input"
)

// Provider is "existing".
var Provider = cluster.Provider{
	Name:   config.Existing,
	Traits: cluster.Traits{Preexisting: true},
	New:    func(spec cluster.Spec) cluster.Cluster { return existingCluster{spec: spec} },
}

// existingCluster is a context of a kubeconfig.
type existingCluster struct {
	remote.Cluster
	spec cluster.Spec
}

// Create only reads. What it returns stays with that context, whichever becomes current later.
func (c existingCluster) Create(context.Context) ([]byte, error) {
	client, err := kube.Open(c.spec.Settings.Kubeconfig, c.spec.Settings.Context)
	if err != nil {
		return nil, input.Errorf(c.spec.Positions["kubeconfig"], "%v", err)
	}
	return client.Kubeconfig(client.ContextName())
}

// Delete does nothing.
func (existingCluster) Delete() error { return nil }
