// Package addons has the controllers that a cloud would bring to a cluster: load
// balancers, ingress and storage. One more warns of settings that the embedded cluster
// accepts but does not enforce.
package addons

import (
	"context"
	"net"
	"os"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/kubernetes/scheme"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/tools/record"
)

// Options describe the cluster.
type Options struct {
	// NodeRoots has each node's root folder, by name.
	NodeRoots map[string]func() (*os.Root, error)
	// ListenOnNode opens a port of the first node.
	ListenOnNode func(port int) (net.Listener, error)
	// StockWaits leaves the kubelet to notice by itself that a volume has grown.
	StockWaits bool
	// SingleID says that the cluster has one user id.
	SingleID bool
	// These say which controllers the cluster's cgroup has, and so which limits it enforces.
	LimitsMemory, LimitsCPU bool
}

type addons struct {
	Options
	client    kubernetes.Interface
	informers informers.SharedInformerFactory
	events    record.EventRecorder
}

// Start runs the controllers until ctx ends.
func Start(ctx context.Context, client kubernetes.Interface, options Options) error {
	broadcaster := record.NewBroadcaster(record.WithContext(ctx))
	broadcaster.StartRecordingToSink(&typedcorev1.EventSinkImpl{Interface: client.CoreV1().Events("")})
	a := &addons{
		Options: options, client: client, informers: informers.NewSharedInformerFactory(client, 0),
		events: broadcaster.NewRecorder(scheme.Scheme, corev1.EventSource{Component: "seatrial"}),
	}
	for _, start := range []func(context.Context) error{a.startLoadBalancers, a.startIngress, a.startStorage, a.startWarnings} {
		if err := start(ctx); err != nil {
			return err
		}
	}
	a.informers.StartWithContext(ctx)
	return nil
}
