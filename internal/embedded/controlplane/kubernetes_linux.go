package controlplane

import (
	"context"
	"fmt"
	"net"
	"path/filepath"

	"k8s.io/apiserver/pkg/util/compatibility"

	"github.com/seatrial/seatrial/internal/api/errcode"
	"github.com/seatrial/seatrial/internal/embedded/apiserver"
	"github.com/seatrial/seatrial/internal/embedded/network"
	"github.com/seatrial/seatrial/internal/embedded/upstream/controllermanager"
	"github.com/seatrial/seatrial/internal/embedded/upstream/emulation"
	"github.com/seatrial/seatrial/internal/embedded/upstream/scheduler"
)

const (
	apiPort = "6443"
	// insideURL reaches the API server from within the cluster's network.
	insideURL = "https://" + network.ControlPlaneIP + ":" + apiPort
)

// components are Kubernetes' own, configured but not yet running.
type components struct {
	apiServer *apiserver.Server
	manager   *controllermanager.Manager
	scheduler *scheduler.Scheduler
}

// configureComponents parses the flags of all three before any of them runs, since they share a registry of versions and feature gates.
func (c *cluster) configureComponents(outside net.Listener) (*components, error) {
	if err := emulation.Set(c.Cluster.Version); err != nil {
		return nil, errcode.Setting("version", err)
	}
	if err := c.setFeatureGates(); err != nil {
		return nil, err
	}
	if err := c.placeFlagFiles(); err != nil {
		return nil, err
	}
	inside, err := net.Listen("tcp4", ":"+apiPort)
	if err != nil {
		return nil, err
	}
	var parts components
	parts.apiServer, err = apiserver.New(apiserver.Options{
		Dir:        dataDir,
		Listeners:  []net.Listener{inside, outside},
		Flags:      append(apiServerFlags(), c.Cluster.APIServerFlags...),
		Client:     c.client.Typed,
		RefusalLog: c.refusalLog,
		FastPaths:  !c.Cluster.StockWaits,
		Faults:     c.Cluster.Faults,
	})
	if err != nil {
		return nil, c.blameFlags(err)
	}
	parts.manager, err = controllermanager.New(controllerManagerFlags())
	if err != nil {
		return nil, err
	}
	parts.scheduler, err = scheduler.New(commonFlags(schedulerName))
	if err != nil {
		return nil, err
	}
	if err := compatibility.DefaultComponentGlobalsRegistry.Set(); err != nil {
		return nil, err
	}
	if err := c.turnOffNativeHistograms(); err != nil {
		return nil, err
	}
	return &parts, nil
}

func apiServerFlags() []string {
	return []string{
		"--advertise-address=" + network.ControlPlaneIP,
		"--secure-port=" + apiPort,
		"--service-cluster-ip-range=" + network.ServiceRange,
		"--service-account-issuer=https://kubernetes.default.svc." + network.Domain,
		// With the stock 2 s, a slow etcd is a failed one, and the controller manager then gives up its start.
		"--etcd-healthcheck-timeout=30s",
		"--etcd-readycheck-timeout=30s",
	}
}

// commonFlags suit a component that is the only one of its kind and has an API server to itself.
func commonFlags(component string) []string {
	return []string{
		"--kubeconfig=" + kubeconfigFile(component),
		"--leader-elect=false",
		"--secure-port=0",
		"--kube-api-qps=2000",
		"--kube-api-burst=4000",
	}
}

func controllerManagerFlags() []string {
	return append(commonFlags(controllerManagerName),
		"--root-ca-file="+filepath.Join(dataDir, apiserver.CACertFile),
		"--cluster-signing-cert-file="+filepath.Join(dataDir, apiserver.CACertFile),
		"--cluster-signing-key-file="+filepath.Join(dataDir, apiserver.CAKeyFile),
		"--service-account-private-key-file="+filepath.Join(dataDir, apiserver.ServiceAccountKeyFile),
	)
}

// startKubernetes returns when the cluster accepts pods.
func (c *cluster) startKubernetes(ctx context.Context, outside net.Listener, nodes []*nodeProcess) error {
	parts, err := c.configureComponents(outside)
	if err != nil {
		return err
	}
	etcd, err := parts.apiServer.StartEtcd(ctx)
	if err != nil {
		return fmt.Errorf("starting etcd: %w", err)
	}
	c.supervise("etcd", func() error { return <-etcd.Err() })
	c.supervise("the API server", func() error { return c.blameFlags(parts.apiServer.Run(ctx)) })
	if err := c.registerNodes(ctx, nodes); err != nil {
		return err
	}
	c.supervise("the scheduler", func() error { return parts.scheduler.Run(ctx) })
	// A controller manager that finds the API server not ready sleeps for a second.
	if err := parts.apiServer.AwaitReady(ctx); err != nil {
		return err
	}
	c.supervise("the controller manager", func() error {
		if c.Cluster.StockWaits {
			return parts.manager.Run(ctx)
		}
		return parts.manager.RunWithFastPaths(ctx, parts.apiServer.NamespaceTracker())
	})
	if err := c.startServices(ctx, nodes); err != nil {
		return err
	}
	if err := c.startAddons(ctx, nodes); err != nil {
		return err
	}
	if err := parts.apiServer.AwaitDefaults(ctx); err != nil {
		return err
	}
	return c.awaitPodsAccepted(ctx)
}
