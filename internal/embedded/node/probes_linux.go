package node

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

// probes changes the kubelet's copy of readiness probes, and never the cluster's.
type probes struct {
	// began is later than the kubelet's own start.
	began time.Time
	mu    sync.Mutex
	pods  map[types.UID]probedPod
}

type probedPod struct {
	*corev1.Pod
	// kubeletAge is as of the pod's arrival.
	kubeletAge time.Duration
}

// hasten takes all of the node's pods.
func (p *probes) hasten(pods []*corev1.Pod) []*corev1.Pod {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.began.IsZero() {
		p.began = time.Now()
	}
	earlier := p.pods
	p.pods = make(map[types.UID]probedPod, len(pods))
	hastened := make([]*corev1.Pod, len(pods))
	for i, pod := range pods {
		known, found := earlier[pod.UID]
		if !found {
			known.kubeletAge = time.Since(p.began)
		}
		known.Pod = withSecondTry(withPromptProbes(pod, known.kubeletAge))
		// The kubelet writes to the pods that it gets, while the next update reads these.
		own := *known.Pod
		own.Annotations = maps.Clone(own.Annotations)
		p.pods[pod.UID], hastened[i] = known, &own
	}
	return hastened
}

// withPromptProbes probes a component's pod from its start, and each second. Another
// pod gets that period only from a kubelet that is younger than its own, which would
// put off the first probe by a random part of it. Failing takes as long as before.
func withPromptProbes(pod *corev1.Pod, kubeletAge time.Duration) *corev1.Pod {
	isComponent, hastened := pod.Annotations[annotation.Revision] != "", pod
	for i, container := range pod.Spec.Containers {
		stock := container.ReadinessProbe
		if stock == nil || stock.SuccessThreshold > 1 || !isComponent && kubeletAge > time.Duration(stock.PeriodSeconds)*time.Second {
			continue
		}
		if hastened == pod {
			hastened = pod.DeepCopy()
		}
		prompt := hastened.Spec.Containers[i].ReadinessProbe
		prompt.PeriodSeconds, prompt.FailureThreshold = 1, stock.FailureThreshold*stock.PeriodSeconds
		if isComponent {
			prompt.InitialDelaySeconds = 0
		}
	}
	return hastened
}

// withSecondTry changes a field that the kubelet does not use, so that it works on a
// pod that has started once more. That sets off a probe, and the one that the start set
// off may have run before the kubelet had noted the start.
func withSecondTry(pod *corev1.Pod) *corev1.Pod {
	if !slices.ContainsFunc(pod.Status.ContainerStatuses, func(s corev1.ContainerStatus) bool { return s.State.Running != nil && !s.Ready }) {
		return pod
	}
	changed := *pod
	changed.Spec.SchedulerName += "-unready"
	return &changed
}

// firstProbedPort returns the port that the kubelet will try as soon as a container has started, or 0.
func (p *probes) firstProbedPort(uid, name string) int {
	p.mu.Lock()
	defer p.mu.Unlock()
	pod := p.pods[types.UID(uid)].Pod
	for i := 0; pod != nil && i < len(pod.Spec.Containers); i++ {
		container := &pod.Spec.Containers[i]
		ready := container.ReadinessProbe
		if container.Name != name || ready == nil || ready.InitialDelaySeconds > 0 || container.StartupProbe != nil {
			continue
		}
		var port intstr.IntOrString
		switch {
		case ready.HTTPGet != nil:
			port = ready.HTTPGet.Port
		case ready.TCPSocket != nil:
			port = ready.TCPSocket.Port
		case ready.GRPC != nil:
			port = intstr.FromInt32(ready.GRPC.Port)
		}
		if number, err := probe.ResolveContainerPort(port, container); err == nil {
			return number
		}
	}
	return 0
}
