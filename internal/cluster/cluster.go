// Package cluster defines what the rest of seatrial knows about a cluster. The
// providers are in the packages beneath it, and internal/cluster/providers lists them.
// Code elsewhere asks for a trait or a capability, never for a provider's name.
package cluster

import (
	"context"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/api/imageset"
	"github.com/seatrial/seatrial/internal/image"
	"github.com/seatrial/seatrial/internal/kube"
	"github.com/seatrial/seatrial/internal/project/config"
)

// Cluster is the cluster of one environment, whether or not it is running.
type Cluster interface {
	// Create returns the administrator's kubeconfig. Even after a failure, the caller must call Delete.
	Create(ctx context.Context) (kubeconfig []byte, err error)
	// Delete removes whatever Create made, in this process or another. It takes no
	// context, since it must finish even after an interrupt.
	Delete() error
	// Connect returns a client for the kubeconfig that Create returned. It sends no request.
	Connect(kubeconfig []byte) (*kube.Client, error)
	// Describe returns what tells this cluster from others of its provider, such as "2 nodes". It may be empty.
	Describe(kubeconfig []byte) string

	// LoadImages gets the project's images to the nodes, and returns them with the names that they have there.
	LoadImages(ctx context.Context, load ImageLoad) (imageset.Set, error)
	// LogFile is the log of the cluster's own components. It is empty if those are pods.
	LogFile() string

	// Running is false only if the cluster is known to have ended. It does not ask the API server.
	Running() bool
	// Wait returns when the cluster has ended, or ctx has.
	Wait(ctx context.Context)
	// ExitError says why a cluster that is not running has ended. It is nil if the cluster was deleted.
	ExitError() error
}

// ImageLoad is a request to get images to a cluster's nodes.
type ImageLoad struct {
	// Images are in Store. There may be none.
	Images imageset.Set
	Store  *image.Store
	Client *kube.Client
	// Delivery and Mirrors are from seatrial.yaml.
	Delivery config.Delivery
	Mirrors  config.Mirrors
	// FindHost returns the same cluster as the environment that created it has it, or nil.
	FindHost func() ImageHost
	Emit     event.Sink
}
