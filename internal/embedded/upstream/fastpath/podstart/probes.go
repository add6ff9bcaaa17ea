package podstart

import (
	"maps"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/kubernetes/pkg/probe"

	"github.com/seatrial/seatrial/internal/api/annotation"
)

// Probes makes readiness probes run sooner. It changes only the kubelet's copy of a pod,
// never the cluster's. The zero value is ready to use.
type Probes struct {
	mu sync.Mutex
	// firstUpdate is a little later than the kubelet's own start.
	firstUpdate time.Time
	pods        map[types.UID]probedPod
}

type probedPod struct {
	pod *corev1.Pod
	// kubeletAge is as of the pod's arrival, so that its probes do not change later.
	kubeletAge time.Duration
}

// Edit takes all of the node's pods, and returns the copies for the kubelet.
func (p *Probes) Edit(pods []*corev1.Pod) []*corev1.Pod {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.firstUpdate.IsZero() {
		p.firstUpdate = time.Now()
	}
	previous := p.pods
	p.pods = make(map[types.UID]probedPod, len(pods))
	edited := make([]*corev1.Pod, len(pods))
	for i, pod := range pods {
		known, found := previous[pod.UID]
		if !found {
			known.kubeletAge = time.Since(p.firstUpdate)
		}
		known.pod = withExtraSync(withFastProbes(pod, known.kubeletAge))
		p.pods[pod.UID] = known

		// The kubelet writes to the pods that it gets, while FirstProbedPort reads ours.
		forKubelet := *known.pod
		forKubelet.Annotations = maps.Clone(forKubelet.Annotations)
		edited[i] = &forKubelet
	}
	return edited
}

// withFastProbes has a component's pod probed from its start, and each second. Another pod gets
// that period only while the kubelet is younger than the pod's own period, because the kubelet
// then delays the first probe by a random part of it. A probe takes as long to fail as before.
func withFastProbes(pod *corev1.Pod, kubeletAge time.Duration) *corev1.Pod {
	isComponent := pod.Annotations[annotation.Revision] != ""
	edited := pod
	for i, container := range pod.Spec.Containers {
		stock := container.ReadinessProbe
		if stock == nil || stock.SuccessThreshold > 1 {
			continue
		}
		if !isComponent && kubeletAge > time.Duration(stock.PeriodSeconds)*time.Second {
			continue
		}
		if edited == pod {
			edited = pod.DeepCopy()
		}
		fast := edited.Spec.Containers[i].ReadinessProbe
		fast.PeriodSeconds = 1
		fast.FailureThreshold = stock.FailureThreshold * stock.PeriodSeconds
		if isComponent {
			fast.InitialDelaySeconds = 0
		}
	}
	return edited
}

// withExtraSync makes the kubelet sync a pod that is running but not ready once more, by changing
// a field that it does not use. A sync triggers a probe, and the probe that the container's start
// triggered may have run before the kubelet had recorded that start.
func withExtraSync(pod *corev1.Pod) *corev1.Pod {
	isUnready := func(status corev1.ContainerStatus) bool { return status.State.Running != nil && !status.Ready }
	if !slices.ContainsFunc(pod.Status.ContainerStatuses, isUnready) {
		return pod
	}
	changed := *pod
	changed.Spec.SchedulerName += "-unready"
	return &changed
}

// FirstProbedPort returns the port that the kubelet will probe as soon as a container has started,
// or 0. The runtime reports the start only when that port listens, so that the first probe passes.
func (p *Probes) FirstProbedPort(podUID, containerName string) int {
	p.mu.Lock()
	defer p.mu.Unlock()
	known, found := p.pods[types.UID(podUID)]
	if !found {
		return 0
	}
	for _, container := range known.pod.Spec.Containers {
		if container.Name == containerName {
			return portProbedAtStart(&container)
		}
	}
	return 0
}

func portProbedAtStart(container *corev1.Container) int {
	readiness := container.ReadinessProbe
	if readiness == nil || readiness.InitialDelaySeconds > 0 || container.StartupProbe != nil {
		return 0
	}
	var port intstr.IntOrString
	switch {
	case readiness.HTTPGet != nil:
		port = readiness.HTTPGet.Port
	case readiness.TCPSocket != nil:
		port = readiness.TCPSocket.Port
	case readiness.GRPC != nil:
		port = intstr.FromInt32(readiness.GRPC.Port)
	default:
		return 0
	}
	number, err := probe.ResolveContainerPort(port, container)
	if err != nil {
		return 0
	}
	return number
}
