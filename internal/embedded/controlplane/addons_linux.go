package controlplane

import (
	"context"
	"fmt"
	"os"

	"github.com/seatrial/seatrial/internal/embedded/addons"
	"github.com/seatrial/seatrial/internal/embedded/apiserver/bootstrap"
	"github.com/seatrial/seatrial/internal/embedded/apiserver/resourcemetrics"
)

func (c *cluster) startAddons(ctx context.Context, nodes []*nodeProcess) error {
	if err := bootstrap.Create(ctx, c.client.Typed.StorageV1().StorageClasses().Create, addons.DefaultStorageClass()); err != nil {
		return fmt.Errorf("creating the default StorageClass: %w", err)
	}
	if err := bootstrap.Create(ctx, c.client.Typed.RbacV1().ClusterRoles().Create, resourcemetrics.ReaderRole()); err != nil {
		return fmt.Errorf("creating the role that reads metrics: %w", err)
	}
	options := addons.Options{
		NodeRoots:    map[string]func() (*os.Root, error){},
		ListenOnNode: nodes[0].listen,
		StockWaits:   c.Cluster.StockWaits,
		SingleID:     c.SingleID,
		LimitsMemory: c.Shared.Cgroup.Memory != "",
		LimitsCPU:    c.Shared.Cgroup.CPU != "",
	}
	for _, n := range nodes {
		options.NodeRoots[n.Name] = n.openRoot
	}
	return addons.Start(ctx, c.client.Typed, options)
}
