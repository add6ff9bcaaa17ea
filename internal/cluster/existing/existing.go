// Package existing uses a cluster that the user names, and never deletes it.
package existing

import (
	"context"

	"github.com/seatrial/seatrial/internal/kube"
	"github.com/seatrial/seatrial/internal/project/config"
	"github.com/seatrial/seatrial/internal/project/input"
)

// Cluster is a context of a kubeconfig.
type Cluster struct {
	Settings config.Cluster
	// At is where the user named it.
	At input.Position
}

// Create only reads. What it returns stays with that context, whichever becomes current later.
func (c Cluster) Create(context.Context) ([]byte, error) {
	client, err := kube.Open(c.Settings.Kubeconfig, c.Settings.Context)
	if err != nil {
		return nil, input.Errorf(c.At, "%v", err)
	}
	return client.Kubeconfig(client.ContextName())
}

// Delete does nothing.
func (Cluster) Delete() error { return nil }
