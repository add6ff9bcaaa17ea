package kubelet

import (
	"cmp"
	"syscall"

	"k8s.io/apiserver/pkg/util/feature"
	"k8s.io/kubernetes/cmd/kubelet/app/options"
	"k8s.io/kubernetes/pkg/features"
	"k8s.io/kubernetes/pkg/kubelet/apis/config"

	"github.com/seatrial/seatrial/internal/embedded/upstream/fastpath/podstart"
)

func newConfiguration(o Options) (*config.KubeletConfiguration, error) {
	c, err := options.NewKubeletConfiguration()
	if err != nil {
		return nil, err
	}
	c.ContainerRuntimeEndpoint = "unix://" + o.RuntimeSocket
	c.ClusterDomain, c.ClusterDNS = o.ClusterDomain, []string{o.ClusterDNS}
	c.ResolverConfig = "/etc/resolv.conf"

	c.TLSCertFile, c.TLSPrivateKeyFile = o.CertFile, o.KeyFile
	c.Authentication.X509.ClientCAFile = o.ClientCAFile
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
	// The kubelet makes this folder again as soon as it is deleted. On disk, that would make `rm -r` of the state folder fail.
	c.VolumePluginDir = "/run/kubelet-plugins/volume/exec"

	if o.FastPaths {
		c.NodeStatusUpdateFrequency.Duration = podstart.NodeStatusPeriod
	}

	c.MaxPods = cmp.Or(int32(o.Capacity.Pods().Value()), c.MaxPods)
	c.KubeAPIQPS, c.KubeAPIBurst, c.EventRecordQPS, c.RegistryPullQPS = 1000, 2000, 0, 0
	c.SerializeImagePulls, c.MaxParallelImagePulls = false, nil
	// While one pod "pulls" a built image, checking would hide it from another whose policy is Never.
	// The image feed keeps private images to the pods that have their secret.
	if feature.DefaultFeatureGate.Enabled(features.KubeletEnsureSecretPulledImages) {
		c.ImagePullCredentialsVerificationPolicy = string(config.NeverVerify)
	}
	var openFiles syscall.Rlimit
	if err := syscall.Getrlimit(syscall.RLIMIT_NOFILE, &openFiles); err != nil {
		return nil, err
	}
	c.MaxOpenFiles = int64(openFiles.Max)
	return c, nil
}
