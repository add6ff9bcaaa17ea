package cluster

import (
	"context"
	"fmt"

	"github.com/seatrial/seatrial/internal/kube"
)

// External gives a cluster that runs outside seatrial the methods that all such
// clusters share. seatrial cannot see one end, so it counts as running until it is deleted.
type External struct{}

// Connect implements Cluster.
func (External) Connect(kubeconfig []byte) (*kube.Client, error) { return kube.NewRemote(kubeconfig) }

// LogFile implements Cluster.
func (External) LogFile() string { return "" }

// Running implements Cluster.
func (External) Running() bool { return true }

// Wait implements Cluster.
func (External) Wait(ctx context.Context) { <-ctx.Done() }

// ExitError implements Cluster.
func (External) ExitError() error { return nil }

// DescribeNodes returns "1 node" or "N nodes".
func DescribeNodes(count int) string {
	if count == 1 {
		return "1 node"
	}
	return fmt.Sprintf("%d nodes", count)
}
