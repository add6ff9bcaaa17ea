package node

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/klog/v2"
	"k8s.io/kubernetes/pkg/kubelet/cm"
)

// containerManager is upstream's manager for a node without cgroups, with the
// two gaps filled that would stop pods.
type containerManager struct{ cm.ContainerManager }

func newContainerManager() cm.ContainerManager {
	return containerManager{cm.NewStubContainerManager()}
}

// GetCapacity adds ephemeral storage; a pod that requests any would stay Pending.
func (containerManager) GetCapacity(logger klog.Logger, _ bool) corev1.ResourceList {
	root, err := filesystem("/")
	if err != nil {
		logger.Error(err, "Measuring the node's storage failed")
	}
	return corev1.ResourceList{corev1.ResourceEphemeralStorage: *resource.NewQuantity(int64(root.Capacity), resource.BinarySI)}
}

func (m containerManager) NewPodContainerManager() cm.PodContainerManager {
	return podManager{m.ContainerManager.NewPodContainerManager()}
}

// podManager lets a pod be resized, which has no limits to change here.
type podManager struct{ cm.PodContainerManager }

func (podManager) GetPodCgroupConfig(*corev1.Pod, corev1.ResourceName) (*cm.ResourceConfig, error) {
	var unlimited int64 = -1
	var shares, period uint64 = cm.MinShares, cm.QuotaPeriod
	return &cm.ResourceConfig{Memory: &unlimited, CPUQuota: &unlimited, CPUShares: &shares, CPUPeriod: &period}, nil
}

func (podManager) SetPodCgroupConfig(klog.Logger, *corev1.Pod, *cm.ResourceConfig) error { return nil }
