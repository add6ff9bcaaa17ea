package kubelet

import (
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/klog/v2"
	"k8s.io/kubernetes/pkg/kubelet/cm"
)

// containerManager is upstream's manager for a node without cgroups, with the
// additions without which some pods would not start.
type containerManager struct {
	cm.ContainerManager
	capacity corev1.ResourceList
	// beforeVolumes is called before the kubelet checks a pod's volumes. It may be nil.
	beforeVolumes func(*corev1.Pod)
}

func newContainerManager(capacity corev1.ResourceList, beforeVolumes func(*corev1.Pod)) cm.ContainerManager {
	return containerManager{ContainerManager: cm.NewStubContainerManager(), capacity: capacity, beforeVolumes: beforeVolumes}
}

// GetDevicePluginResourceCapacity gives the extended resources of seatrial.yaml.
func (m containerManager) GetDevicePluginResourceCapacity(klog.Logger) (capacity, allocatable corev1.ResourceList, removed []string) {
	capacity = corev1.ResourceList{}
	for name, amount := range m.capacity {
		if strings.Contains(string(name), "/") {
			capacity[name] = amount
		}
	}
	return capacity, capacity, nil
}

// GetCapacity adds ephemeral storage; a pod that requests any would stay Pending.
func (m containerManager) GetCapacity(logger klog.Logger, _ bool) corev1.ResourceList {
	if chosen, found := m.capacity[corev1.ResourceEphemeralStorage]; found {
		return corev1.ResourceList{corev1.ResourceEphemeralStorage: chosen}
	}
	root, err := filesystem("/")
	if err != nil {
		logger.Error(err, "Measuring the node's storage failed")
	}
	return corev1.ResourceList{corev1.ResourceEphemeralStorage: *resource.NewQuantity(int64(root.Capacity), resource.BinarySI)}
}

func (m containerManager) NewPodContainerManager() cm.PodContainerManager {
	return podManager{PodContainerManager: m.ContainerManager.NewPodContainerManager(), beforeVolumes: m.beforeVolumes}
}

// podManager lets a pod be resized, which has no limits to change here.
type podManager struct {
	cm.PodContainerManager
	beforeVolumes func(*corev1.Pod)
}

// Exists is the kubelet's last call to us before it looks at a pod's volumes.
func (m podManager) Exists(pod *corev1.Pod) bool {
	if m.beforeVolumes != nil {
		m.beforeVolumes(pod)
	}
	return true
}

func (podManager) GetPodCgroupConfig(*corev1.Pod, corev1.ResourceName) (*cm.ResourceConfig, error) {
	var unlimited int64 = -1
	var shares, period uint64 = cm.MinShares, cm.QuotaPeriod
	return &cm.ResourceConfig{Memory: &unlimited, CPUQuota: &unlimited, CPUShares: &shares, CPUPeriod: &period}, nil
}

func (podManager) SetPodCgroupConfig(klog.Logger, *corev1.Pod, *cm.ResourceConfig) error { return nil }
