package node

import (
	"cmp"
	"context"
	"maps"
	"syscall"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apiserver/pkg/util/feature"
	"k8s.io/kubernetes/cmd/kubelet/app"
	"k8s.io/kubernetes/cmd/kubelet/app/options"
	"k8s.io/kubernetes/pkg/kubelet/apis/config"
	"k8s.io/kubernetes/pkg/volume/util/subpath"

	"github.com/seatrial/seatrial/internal/embedded/network"
	"github.com/seatrial/seatrial/internal/embedded/noderoot"
)

const credentialsDir = "/etc/kubernetes"

func (n *node) runKubelet(ctx context.Context) error {
	err := noderoot.WriteFiles(credentialsDir, map[string][]byte{
		"kubelet.conf": n.Credentials.Kubeconfig,
		"ca.crt":       n.Credentials.CA,
		"kubelet.crt":  n.Credentials.Certificate,
		"kubelet.key":  n.Credentials.Key,
	})
	if err != nil {
		return err
	}
	configuration, err := kubeletConfiguration()
	if err != nil {
		return err
	}
	capacity := corev1.ResourceList{}
	for name, amount := range n.Capacity {
		capacity[corev1.ResourceName(name)] = resource.MustParse(amount)
	}
	configuration.MaxPods = cmp.Or(int32(capacity.Pods().Value()), configuration.MaxPods)
	if !n.StockWaits {
		// The runtime announces each exit, instead of being asked once a second.
		configuration.FeatureGates["EventedPLEG"] = true
		// An extended resource becomes allocatable only at the next update.
		configuration.NodeStatusUpdateFrequency.Duration = time.Second / 2
	}
	// Some gates decide which dependencies there are.
	maps.Copy(configuration.FeatureGates, n.FeatureGates)
	if err := feature.DefaultMutableFeatureGate.SetFromMap(configuration.FeatureGates); err != nil {
		return err
	}
	server := &options.KubeletServer{KubeletFlags: *options.NewKubeletFlags(), KubeletConfiguration: *configuration}
	server.HostnameOverride, server.NodeIP = n.Name, n.Address.String()
	// With one, `logs --previous` fails for as long as a crashed container waits to restart.
	server.MaxPerPodContainerCount = 2
	server.KubeConfig = credentialsDir + "/kubelet.conf"

	dependencies, err := app.UnsecuredDependencies(ctx, server, feature.DefaultFeatureGate)
	if err != nil {
		return err
	}
	// Upstream's need cgroups or the mount program.
	dependencies.CAdvisorInterface = newHardware(capacity)
	dependencies.ContainerManager = newContainerManager(capacity, !n.StockWaits)
	dependencies.Mounter = newMounter()
	dependencies.Subpather = subpath.New(dependencies.Mounter)
	n.usePodSource(ctx, dependencies)
	return app.Run(ctx, server, dependencies, feature.DefaultFeatureGate)
}

func kubeletConfiguration() (*config.KubeletConfiguration, error) {
	c, err := options.NewKubeletConfiguration()
	if err != nil {
		return nil, err
	}
	c.ContainerRuntimeEndpoint = "unix://" + runtimeSocket
	c.ClusterDomain, c.ClusterDNS = network.Domain, []string{network.DNSServiceIP}
	c.ResolverConfig = "/etc/resolv.conf"

	c.TLSCertFile, c.TLSPrivateKeyFile = credentialsDir+"/kubelet.crt", credentialsDir+"/kubelet.key"
	c.Authentication.X509.ClientCAFile = credentialsDir + "/ca.crt"
	c.Authentication.Anonymous.Enabled, c.Authentication.Webhook.Enabled = false, true
	c.Authorization.Mode = config.KubeletAuthorizationModeWebhook
	c.ReadOnlyPort, c.HealthzPort = 0, 0

	// The node has no cgroups, no iptables and no disk of its own to guard.
	c.CgroupsPerQOS, c.EnforceNodeAllocatable = false, nil
	c.FailCgroupV1, c.FailSwapOn = false, false
	c.MakeIPTablesUtilChains = false
	c.LocalStorageCapacityIsolation = false
	c.EvictionHard = map[string]string{}
	c.ImageGCHighThresholdPercent = 100
	c.OOMScoreAdj = 0

	c.FeatureGates = map[string]bool{}
	c.KubeAPIQPS, c.KubeAPIBurst, c.EventRecordQPS, c.RegistryPullQPS = 1000, 2000, 0, 0
	c.SerializeImagePulls, c.MaxParallelImagePulls = false, nil
	// While one pod "pulls" a built image, checking would hide it from another whose policy is Never.
	// The image feed keeps private images to the pods that have their secret.
	c.ImagePullCredentialsVerificationPolicy = string(config.NeverVerify)
	var openFiles syscall.Rlimit
	if err := syscall.Getrlimit(syscall.RLIMIT_NOFILE, &openFiles); err != nil {
		return nil, err
	}
	c.MaxOpenFiles = int64(openFiles.Max)
	return c, nil
}
