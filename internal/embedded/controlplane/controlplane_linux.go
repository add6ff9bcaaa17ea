// Package controlplane is process 1 of an embedded cluster's namespaces. It
// runs etcd, the API server, the controller manager, the scheduler, DNS and
// Services, and starts the nodes. When it exits, the kernel removes all of them.
package controlplane

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"

	"k8s.io/client-go/rest"

	"github.com/seatrial/seatrial/internal/embedded/network"
	"github.com/seatrial/seatrial/internal/embedded/network/egress"
	"github.com/seatrial/seatrial/internal/embedded/noderoot"
	"github.com/seatrial/seatrial/internal/embedded/upstream/fastpath"
	"github.com/seatrial/seatrial/internal/kube"
	"github.com/seatrial/seatrial/internal/project/config"
	"github.com/seatrial/seatrial/internal/sys/reexec"
)

const dataDir = "/var/lib/kubernetes"

// Settings is the supervisor's first message. It also hands down the listener
// on the user's loopback, the log of refusals and, unless there is no egress,
// the cable to its gateway.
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
		if err == nil {
			err = supervisor.Send(ready)
		}
		if err != nil {
			fail(err)
		}
	}()
	<-ctx.Done()
	return context.Cause(ctx)
}

type cluster struct {
	Settings
	fail     context.CancelCauseFunc
	keys     *keys
	client   *kube.Client
	refusals *os.File
	census   fastpath.Census
}

// run keeps a part of the cluster running; its end is the cluster's.
func (c *cluster) run(name string, part func() error) {
	go func() {
		err := part()
		if err == nil {
			err = errors.New("it gave no reason")
		}
		c.fail(fmt.Errorf("%s stopped: %w", name, err))
	}()
}

func (c *cluster) start(ctx context.Context) (*Ready, error) {
	rest.SetDefaultWarningHandler(rest.NoWarnings{})

	outside, err := net.FileListener(reexec.Inherited(0))
	if err != nil {
		return nil, fmt.Errorf("taking over the API's listener: %w", err)
	}
	c.refusals = reexec.Inherited(1)
	var cable *os.File
	if !c.Cluster.NoEgress {
		cable = reexec.Inherited(2)
	}
	nodeEnv, err := c.moveIn()
	if err != nil {
		return nil, err
	}
	if err := network.SetUpControlPlane(); err != nil {
		return nil, err
	}
	if cable != nil {
		if err := egress.Connect(cable); err != nil {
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
	kubeconfig, err := c.keys.kubeconfig("https://"+outside.Addr().String(), adminUser, adminGroup)
	return &Ready{Kubeconfig: kubeconfig}, err
}

func (c *cluster) startKubernetes(ctx context.Context, outside net.Listener, nodes []*nodeProcess) error {
	if err := errors.Join(c.setFeatureGates(), c.placeFlagFiles()); err != nil {
		return err
	}
	// The three share a registry of versions and features, so their options
	// are read before any of them runs.
	apiServer, apiErr := apiServerOptions(outside, c.Cluster.APIServerFlags)
	manager, managerErr := controllerManagerOptions()
	scheduler, schedulerErr := schedulerOptions()
	if err := errors.Join(c.blameFlags(apiErr), managerErr, schedulerErr); err != nil {
		return err
	}
	if err := apiServer.GenericServerRunOptions.ComponentGlobalsRegistry.Set(); err != nil {
		return err
	}
	if err := c.startEtcd(); err != nil {
		return fmt.Errorf("starting etcd: %w", err)
	}
	c.run("the API server", func() error { return c.blameFlags(c.runAPIServer(ctx, apiServer)) })
	defaults := make(chan error, 1)
	go func() {
		defer close(defaults)
		if !c.Cluster.StockWaits {
			defaults <- c.writeDefaults(ctx)
		}
	}()
	if err := c.registerNodes(ctx, nodes); err != nil {
		return err
	}
	c.run("the scheduler", func() error { return runScheduler(ctx, scheduler) })
	// Started earlier, the controller manager would ask again only after a second.
	if err := c.awaitAPIServer(ctx); err != nil {
		return err
	}
	c.run("the controller manager", func() error { return c.runControllerManager(ctx, manager) })
	if err := c.startServices(ctx, nodes); err != nil {
		return err
	}
	if err := c.startAddons(ctx, nodes); err != nil {
		return err
	}
	return errors.Join(<-defaults, c.awaitPodsAccepted(ctx))
}
