// Package controlplane is process 1 of an embedded cluster's namespaces. It
// runs etcd, the API server, the controller manager, the scheduler, DNS and
// Services, and starts the nodes. When it exits, the kernel removes all of them.
package controlplane

import (
	"context"
	"fmt"
	"net"
	"os"

	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/client-go/rest"

	"github.com/seatrial/seatrial/internal/embedded/apiserver"
	"github.com/seatrial/seatrial/internal/embedded/apiserver/pki"
	"github.com/seatrial/seatrial/internal/embedded/network"
	"github.com/seatrial/seatrial/internal/embedded/network/egress"
	"github.com/seatrial/seatrial/internal/embedded/network/policy"
	"github.com/seatrial/seatrial/internal/embedded/noderoot"
	"github.com/seatrial/seatrial/internal/kube"
	"github.com/seatrial/seatrial/internal/project/config"
	"github.com/seatrial/seatrial/internal/sys/reexec"
)

// dataDir is on the control plane's own root filesystem, which is in memory.
const dataDir = "/var/lib/kubernetes"

// Settings is the supervisor's first message. It also hands down the listener
// on the user's loopback, the log of refusals and, unless there is no egress,
// the socket to its gateway.
type Settings struct {
	Cluster config.Cluster
	// FlagFiles has the contents of Cluster.FlagFiles.
	FlagFiles map[string][]byte
	Shared    noderoot.Shared
	// SingleID says that the user namespace has one user and one group.
	SingleID bool
}

// Ready is the answer, once the cluster takes pods.
type Ready struct{ Kubeconfig []byte }

// Main runs the cluster until a part of it fails or the supervisor is gone.
func Main(supervisor *reexec.Link) error {
	var settings Settings
	if err := supervisor.Receive(&settings); err != nil {
		return err
	}
	ctx, fail := context.WithCancelCause(context.Background())
	defer fail(nil)
	go func() { fail(supervisor.Receive(nil)) }()
	go func() {
		c := cluster{Settings: settings, fail: fail}
		ready, err := c.start(ctx)
		if err != nil {
			fail(err)
			return
		}
		if err := supervisor.Send(ready); err != nil {
			fail(err)
		}
	}()
	<-ctx.Done()
	return context.Cause(ctx)
}

type cluster struct {
	Settings
	fail       context.CancelCauseFunc
	ca         *pki.CA
	client     *kube.Client
	refusalLog *os.File
	storage    func() (noderoot.Storage, error)
	policies   policy.Enforcer
}

// supervise runs a part of the cluster in the background. When that returns, the cluster fails.
func (c *cluster) supervise(name string, part func() error) {
	go func() {
		if err := part(); err != nil {
			c.fail(fmt.Errorf("%s stopped: %w", name, err))
			return
		}
		c.fail(fmt.Errorf("%s stopped: it gave no reason", name))
	}()
}

func (c *cluster) start(ctx context.Context) (*Ready, error) {
	rest.SetDefaultWarningHandler(rest.NoWarnings{})

	outside, err := net.FileListener(reexec.Inherited(0))
	if err != nil {
		return nil, fmt.Errorf("taking over the API's listener: %w", err)
	}
	c.refusalLog = reexec.Inherited(1)
	var egressSocket *os.File
	if !c.Cluster.NoEgress {
		egressSocket = reexec.Inherited(2)
	}
	nodeEnv, err := c.enterRoot()
	if err != nil {
		return nil, err
	}
	if err := network.SetUpControlPlane(); err != nil {
		return nil, err
	}
	if egressSocket != nil {
		if err := egress.Connect(egressSocket); err != nil {
			return nil, fmt.Errorf("connecting the cluster to the outside, which cluster.egress: false does without: %w", err)
		}
	}
	// The nodes' processes initialise while the API server does.
	nodes, err := c.spawnNodes(nodeEnv)
	if err != nil {
		return nil, err
	}
	if err := c.makeKeys(); err != nil {
		return nil, fmt.Errorf("making the cluster's keys: %w", err)
	}
	if err := c.startKubernetes(ctx, outside, nodes); err != nil {
		return nil, err
	}
	kubeconfig, err := c.ca.Kubeconfig("https://"+outside.Addr().String(), apiserver.AdminUser, user.SystemPrivilegedGroup)
	if err != nil {
		return nil, err
	}
	return &Ready{Kubeconfig: kubeconfig}, nil
}
