// Package node is one node of an embedded cluster: the upstream kubelet and our
// container runtime, in namespaces and a root filesystem of their own.
package node

import (
	"context"
	"fmt"
	"net/netip"

	"golang.org/x/sys/unix"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/kubernetes/scheme"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/tools/record"

	"github.com/seatrial/seatrial/internal/embedded/cri"
	"github.com/seatrial/seatrial/internal/embedded/cri/largeids"
	"github.com/seatrial/seatrial/internal/embedded/imagefeed"
	"github.com/seatrial/seatrial/internal/embedded/network"
	"github.com/seatrial/seatrial/internal/embedded/noderoot"
	"github.com/seatrial/seatrial/internal/embedded/upstream/fastpath/podstart"
	"github.com/seatrial/seatrial/internal/embedded/upstream/kubelet"
	"github.com/seatrial/seatrial/internal/kube"
	"github.com/seatrial/seatrial/internal/project/config"
	"github.com/seatrial/seatrial/internal/sys/host/userns"
	"github.com/seatrial/seatrial/internal/sys/reexec"
)

const runtimeSocket = noderoot.PrivateDir + "/cri.sock"

// Settings is the control plane's first message to a node.
type Settings struct {
	config.Node
	Name         string
	Address      netip.Addr
	Pods         netip.Prefix
	SingleID     bool
	Shared       noderoot.Shared
	Storage      noderoot.Storage
	Kubernetes   string
	FeatureGates map[string]bool
	StockWaits   bool
	Credentials  Credentials
}

// Credentials are the kubelet's, as PEM.
type Credentials struct {
	Kubeconfig, CA, Certificate, Key []byte
}

// Main runs the node until a part of it fails.
func Main(controlPlane *reexec.Link) error {
	var settings Settings
	if err := controlPlane.Receive(&settings); err != nil {
		return err
	}
	if err := kubelet.Emulate(settings.Kubernetes); err != nil {
		return err
	}
	root, err := noderoot.StageNode(settings.Name, settings.Shared, settings.Storage)
	if err != nil {
		return err
	}
	if err := root.Enter(settings.Name, network.ControlPlaneIP); err != nil {
		return err
	}
	// Volumes may ask that later mounts reach their containers.
	if err := unix.Mount("", "/", "", unix.MS_REC|unix.MS_SHARED, ""); err != nil {
		return fmt.Errorf("sharing the node's mounts: %w", err)
	}
	return run(controlPlane, settings, root.Env)
}

func run(controlPlane *reexec.Link, settings Settings, launcherEnv []string) error {
	ctx, fail := context.WithCancelCause(context.Background())
	defer fail(nil)
	client, err := kube.New(settings.Credentials.Kubeconfig)
	if err != nil {
		return err
	}
	n := &node{
		Settings: settings,
		client:   client,
		events:   record.NewBroadcaster(),
		images:   imagefeed.Connect(noderoot.ImageSocket),
		largeIDs: largeids.For(userns.Own()),
		relister: podstart.NewRelister(),
	}
	n.events.StartRecordingToSink(&typedcorev1.EventSinkImpl{Interface: client.Typed.CoreV1().Events("")})
	n.meter, err = cri.Serve(runtimeSocket, cri.Options{
		Address:     settings.Address,
		Pods:        settings.Pods,
		SingleID:    settings.SingleID,
		LargeIDs:    n.largeIDs,
		Images:      n.images,
		LauncherEnv: launcherEnv,
		Cgroup:      settings.Shared.Cgroup,
		Events:      n.recorder("seatrial"),
		Storage:     settings.Storage,
		ReportDisk:  func(report cri.DiskReport) error { return n.reportDisk(ctx, report) },
		Announce:    announcer(controlPlane),
		ProbedPort:  n.probes.FirstProbedPort,
		Relists:     n.relister.Requests(),
	}, fail)
	if err != nil {
		return fmt.Errorf("starting the container runtime: %w", err)
	}
	if err := n.runKubelet(ctx); err != nil {
		return err
	}
	return context.Cause(ctx)
}

type node struct {
	Settings
	client   *kube.Client
	events   record.EventBroadcaster
	images   *imagefeed.Client
	largeIDs *largeids.Table
	meter    cri.NodeMeter
	// These two see no pods, and so do nothing, with StockWaits.
	probes   podstart.Probes
	relister *podstart.Relister
}

func (n *node) recorder(component string) record.EventRecorderLogger {
	return n.events.NewRecorder(scheme.Scheme, corev1.EventSource{Component: component, Host: n.Name})
}
