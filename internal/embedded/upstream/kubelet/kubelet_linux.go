// Package kubelet starts the kubelet without its command. It replaces the dependencies
// that need cgroups or other programs, and lets the caller edit the kubelet's copy of its pods.
package kubelet

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apiserver/pkg/util/feature"
	"k8s.io/client-go/tools/record"
	"k8s.io/kubernetes/cmd/kubelet/app"
	"k8s.io/kubernetes/cmd/kubelet/app/options"
	"k8s.io/kubernetes/pkg/volume/util/subpath"

	"github.com/seatrial/seatrial/internal/embedded/upstream/fastpath/podstart"
	"github.com/seatrial/seatrial/internal/kube"
	"github.com/seatrial/seatrial/internal/sys/host/cgroup"
)

// Options describe a node.
type Options struct {
	NodeName, NodeIP          string
	ClusterDomain, ClusterDNS string
	RuntimeSocket             string
	// Capacity overrides what the machine has, and adds extended resources.
	Capacity     corev1.ResourceList
	FeatureGates map[string]bool
	// Usage measures the whole node.
	Usage func() (cgroup.Usage, error)
	// FastPaths turns on those of podstart that need no help from the runtime.
	FastPaths bool

	KubeconfigFile, ClientCAFile, CertFile, KeyFile string
	// Client has the identity in KubeconfigFile.
	Client   *kube.Client
	Recorder record.EventRecorderLogger
	// EditPods gets all of the node's pods after each change, and returns what the kubelet
	// is to see. It must not change the pods that it gets.
	EditPods func([]*corev1.Pod) []*corev1.Pod
}

// Run runs the kubelet until ctx ends. A process can run only one.
func Run(ctx context.Context, o Options) error {
	// Some gates decide which settings and dependencies there are.
	gates, err := setFeatureGates(feature.DefaultMutableFeatureGate, o)
	if err != nil {
		return err
	}
	feature.DefaultFeatureGate = gates
	configuration, err := newConfiguration(o)
	if err != nil {
		return err
	}
	server := &options.KubeletServer{KubeletFlags: *options.NewKubeletFlags(), KubeletConfiguration: *configuration}
	server.HostnameOverride, server.NodeIP = o.NodeName, o.NodeIP
	// With one, `logs --previous` fails for as long as a crashed container waits to restart.
	server.MaxPerPodContainerCount = 2
	server.KubeConfig = o.KubeconfigFile

	dependencies, err := app.UnsecuredDependencies(ctx, server, feature.DefaultFeatureGate)
	if err != nil {
		return err
	}
	if err := useClients(dependencies, server); err != nil {
		return err
	}
	var beforeVolumes func(*corev1.Pod)
	if o.FastPaths {
		beforeVolumes = func(pod *corev1.Pod) { podstart.AwaitVolumes(server.RootDirectory, pod) }
	}
	dependencies.CAdvisorInterface = newHardware(o.Capacity, o.Usage)
	dependencies.ContainerManager = newContainerManager(o.Capacity, beforeVolumes)
	dependencies.Mounter = newMounter()
	dependencies.Subpather = subpath.New(dependencies.Mounter)
	usePodSource(ctx, dependencies, o)
	return app.Run(ctx, server, dependencies, feature.DefaultFeatureGate)
}
