package controlplane

import (
	"context"

	"github.com/seatrial/seatrial/internal/embedded/network"
	"github.com/seatrial/seatrial/internal/embedded/network/policy"
	"github.com/seatrial/seatrial/internal/sys/reexec"
)

func (c *cluster) startPolicies(ctx context.Context, nodes []*nodeProcess) error {
	options := policy.Options{Client: c.client.Typed, Off: c.Cluster.NoNetworkPolicies}
	for _, n := range nodes {
		options.Nodes = append(options.Nodes, policy.Node{Network: n.network, Pods: n.Pods})
	}
	return c.policies.Start(ctx, options)
}

// serveAttachments answers each report of a pod's address once the policies hold for it. It returns when the node fails.
func (c *cluster) serveAttachments(node *reexec.Link) error {
	for {
		var attachment network.Attachment
		if err := node.Receive(&attachment); err != nil {
			return err
		}
		if err := c.policies.Attach(attachment); err != nil {
			node.Fail(err)
			continue
		}
		_ = node.Send(nil) // If this fails, so does Receive.
	}
}
