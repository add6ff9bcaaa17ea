package controlplane

import (
	"context"
	"fmt"
	"net"
	"os"

	"github.com/seatrial/seatrial/internal/embedded/addons"
	"github.com/seatrial/seatrial/internal/embedded/namespace"
)

func (c *cluster) startAddons(ctx context.Context, nodes []*nodeProcess) error {
	if err := create(ctx, c.client.Typed.StorageV1().StorageClasses().Create, addons.DefaultStorageClass()); err != nil {
		return fmt.Errorf("creating the default StorageClass: %w", err)
	}
	options := addons.Options{NodeRoots: map[string]func() (*os.Root, error){}, SingleID: c.SingleID, LimitsMemory: c.Shared.CgroupDir != ""}
	for _, n := range nodes {
		options.NodeRoots[n.Name] = n.openRoot
	}
	options.ListenOnNode = func(port int) (listener net.Listener, err error) {
		err = namespace.Within([]*os.File{nodes[0].network}, func() (err error) {
			listener, err = net.ListenTCP("tcp4", &net.TCPAddr{Port: port})
			return err
		})
		return listener, err
	}
	return addons.Start(ctx, c.client.Typed, options)
}
