package controlplane

import (
	"context"
	"fmt"
	"net/netip"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/seatrial/seatrial/internal/embedded/namespace"
	"github.com/seatrial/seatrial/internal/embedded/network"
	"github.com/seatrial/seatrial/internal/embedded/node"
	"github.com/seatrial/seatrial/internal/sys/reexec"
)

// nodeProcess is a node as its parent knows it.
type nodeProcess struct {
	node.Settings
	link    *reexec.Link
	network *os.File
	pid     int
}

func (n *nodeProcess) openRoot() (*os.Root, error) {
	return os.OpenRoot(fmt.Sprintf("/proc/%d/root", n.pid))
}

func (c *cluster) spawnNodes(env []string) ([]*nodeProcess, error) {
	nodes := make([]*nodeProcess, c.Cluster.Nodes)
	for index := range nodes {
		nodes[index] = &nodeProcess{Settings: node.Settings{
			Name: fmt.Sprintf("node-%d", index+1), Address: network.NodeIP(index), Pods: network.PodRange(index), SingleID: c.SingleID,
			Shared: c.Shared.Inside(), FeatureGates: c.Cluster.FeatureGates, StockWaits: c.Cluster.StockWaits,
		}}
		if len(c.Cluster.Settings) > 0 {
			nodes[index].Node = c.Cluster.Settings[index]
		}
		if err := c.spawn(nodes[index], env); err != nil {
			return nil, fmt.Errorf("starting %s: %w", nodes[index].Name, err)
		}
	}
	return nodes, nil
}

func (c *cluster) spawn(n *nodeProcess, env []string) (err error) {
	cmd := reexec.Command(reexec.Self, reexec.Node)
	cmd.Env = env
	cmd.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags: unix.CLONE_NEWNS | unix.CLONE_NEWNET | unix.CLONE_NEWPID | unix.CLONE_NEWUTS | unix.CLONE_NEWIPC,
	}
	if n.link, err = reexec.Start(cmd); err != nil {
		return err
	}
	n.pid = cmd.Process.Pid
	c.run(n.Name, func() error { return n.link.Receive(nil) })
	if n.network, err = namespace.Open(cmd.Process.Pid, "net"); err != nil {
		return err
	}
	return network.Link{
		Name: n.Name, Namespace: n.network, Gateway: netip.MustParseAddr(network.ControlPlaneIP), Address: n.Address, Beyond: n.Pods,
	}.Create()
}

// registerNodes lets each node start its kubelet, as soon as the API server has
// taken its Node. A kubelet that registered itself would have no pod range.
func (c *cluster) registerNodes(ctx context.Context, nodes []*nodeProcess) error {
	for _, n := range nodes {
		object := &corev1.Node{
			ObjectMeta: metav1.ObjectMeta{Name: n.Name, Labels: n.Labels},
			Spec:       corev1.NodeSpec{PodCIDR: n.Pods.String(), PodCIDRs: []string{n.Pods.String()}},
		}
		for _, taint := range n.Taints {
			object.Spec.Taints = append(object.Spec.Taints, corev1.Taint{Key: taint.Key, Value: taint.Value, Effect: corev1.TaintEffect(taint.Effect)})
		}
		if err := create(ctx, c.client.Typed.CoreV1().Nodes().Create, object); err != nil {
			return fmt.Errorf("registering %s: %w", n.Name, err)
		}
		serving := c.keys.server(n.Name, n.Address.String())
		kubeconfig, err := c.keys.kubeconfig(insideURL, "system:node:"+n.Name, "system:nodes")
		if err != nil {
			return err
		}
		n.Credentials = node.Credentials{Kubeconfig: kubeconfig, CA: c.keys.ca.certPEM, Certificate: serving.certPEM, Key: serving.keyPEM}
		if err := n.link.Send(n.Settings); err != nil {
			return fmt.Errorf("starting %s: %w", n.Name, err)
		}
	}
	return nil
}
