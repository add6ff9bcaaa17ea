package controlplane

import (
	"context"
	"fmt"
	"net"
	"net/netip"
	"os"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apiserver/pkg/authentication/user"

	"github.com/seatrial/seatrial/internal/api/annotation"
	"github.com/seatrial/seatrial/internal/embedded/apiserver/bootstrap"
	"github.com/seatrial/seatrial/internal/embedded/namespace"
	"github.com/seatrial/seatrial/internal/embedded/network"
	"github.com/seatrial/seatrial/internal/embedded/node"
	"github.com/seatrial/seatrial/internal/embedded/noderoot"
	"github.com/seatrial/seatrial/internal/sys/reexec"
)

// nodeProcess is a node as its parent knows it.
type nodeProcess struct {
	node.Settings
	link    *reexec.Link
	network *os.File
	pid     int
	// linkName is that of its network interface, for which a host name may be too long.
	linkName string
}

func (n *nodeProcess) openRoot() (*os.Root, error) {
	return os.OpenRoot(fmt.Sprintf("/proc/%d/root", n.pid))
}

// listen opens a TCP port in the node's network namespace.
func (n *nodeProcess) listen(port int) (net.Listener, error) {
	var listener net.Listener
	err := namespace.Within([]*os.File{n.network}, func() error {
		var err error
		listener, err = net.ListenTCP("tcp4", &net.TCPAddr{Port: port})
		return err
	})
	if err != nil {
		return nil, err
	}
	return listener, nil
}

func (c *cluster) spawnNodes(env []string) ([]*nodeProcess, error) {
	var nodes []*nodeProcess
	for index := range c.Cluster.Nodes {
		n := &nodeProcess{Settings: node.Settings{
			Name:         fmt.Sprintf("node-%d", index+1),
			Address:      network.NodeIP(index),
			Pods:         network.PodRange(index),
			SingleID:     c.SingleID,
			Shared:       c.Shared.Inside(),
			Kubernetes:   c.Cluster.Version,
			FeatureGates: c.Cluster.FeatureGates,
			StockWaits:   c.Cluster.StockWaits,
		}}
		if len(c.Cluster.Settings) > 0 {
			n.Node = c.Cluster.Settings[index]
		}
		n.linkName = n.Name
		if n.Hostname != "" {
			n.Name = n.Hostname
		}
		if err := c.spawn(n, env); err != nil {
			return nil, fmt.Errorf("starting %s: %w", n.Name, err)
		}
		nodes = append(nodes, n)
	}
	// The trials run while the API server starts. A node that was spawned after them might inherit their mount.
	c.storage = sync.OnceValues(func() (noderoot.Storage, error) { return noderoot.ChooseStorage(c.Shared) })
	go func() { _, _ = c.storage() }() // registerNodes takes the result.
	return nodes, nil
}

func (c *cluster) spawn(n *nodeProcess, env []string) error {
	cmd := reexec.Command(reexec.Self, reexec.Node)
	cmd.Args = append(cmd.Args, n.Name) // It is for `ps`, and for the commands that watch the process.
	cmd.Env = env
	cmd.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags: unix.CLONE_NEWNS | unix.CLONE_NEWNET | unix.CLONE_NEWPID | unix.CLONE_NEWUTS | unix.CLONE_NEWIPC,
	}
	link, err := reexec.Start(cmd)
	if err != nil {
		return err
	}
	n.link, n.pid = link, cmd.Process.Pid
	c.supervise(n.Name, func() error { return c.serveAttachments(link) })
	n.network, err = namespace.Open(n.pid, "net")
	if err != nil {
		return err
	}
	return network.Link{
		Name: n.linkName, Namespace: n.network, Gateway: netip.MustParseAddr(network.ControlPlaneIP), Address: n.Address, Subnet: n.Pods,
	}.Create()
}

// registerNodes lets each node start its kubelet, as soon as the API server has
// taken its Node. A kubelet that registered itself would have no pod range.
func (c *cluster) registerNodes(ctx context.Context, nodes []*nodeProcess) error {
	storage, err := c.storage()
	if err != nil {
		return err
	}
	for _, n := range nodes {
		n.Storage = storage
		if err := bootstrap.Create(ctx, c.client.Typed.CoreV1().Nodes().Create, n.object()); err != nil {
			return fmt.Errorf("registering %s: %w", n.Name, err)
		}
		serving, err := c.ca.Server(n.Name, n.Address.String())
		if err != nil {
			return err
		}
		kubeconfig, err := c.ca.Kubeconfig(insideURL, "system:node:"+n.Name, user.NodesGroup)
		if err != nil {
			return err
		}
		n.Credentials = node.Credentials{Kubeconfig: kubeconfig, CA: c.ca.CertPEM, Certificate: serving.CertPEM, Key: serving.KeyPEM}
		if err := n.link.Send(n.Settings); err != nil {
			return fmt.Errorf("starting %s: %w", n.Name, err)
		}
	}
	return nil
}

func (n *nodeProcess) object() *corev1.Node {
	var taints []corev1.Taint
	for _, taint := range n.Taints {
		taints = append(taints, corev1.Taint{Key: taint.Key, Value: taint.Value, Effect: corev1.TaintEffect(taint.Effect)})
	}
	var annotations map[string]string
	if limitation := n.Storage.Limitation(); limitation != "" {
		annotations = map[string]string{annotation.StorageLimitation: limitation}
	}
	return &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: n.Name, Labels: n.Labels, Annotations: annotations},
		Spec:       corev1.NodeSpec{PodCIDR: n.Pods.String(), PodCIDRs: []string{n.Pods.String()}, Taints: taints},
	}
}
