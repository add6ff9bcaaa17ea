package podstart

import (
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
)

// relistDelays are counted from a pod's change. We cannot see when the kubelet's sync of it ends, so we ask several times.
var relistDelays = []time.Duration{
	5 * time.Millisecond, 25 * time.Millisecond, 75 * time.Millisecond, 200 * time.Millisecond, 450 * time.Millisecond,
}

// Relister asks the kubelet to list a pod's containers again after each change to the pod. Between
// two syncs of a pod the kubelet waits for such a relist, and by itself does one only each second.
type Relister struct {
	requests chan string
	pods     map[types.UID]relistedPod
}

type relistedPod struct {
	resourceVersion string
	timers          []*time.Timer
}

// NewRelister returns a Relister that knows no pods.
func NewRelister() *Relister { return &Relister{requests: make(chan string)} }

// Requests has the UIDs of the pods to relist. The runtime passes them on to the kubelet.
func (r *Relister) Requests() <-chan string { return r.requests }

// Observe takes all of the node's pods. It is not for concurrent use.
func (r *Relister) Observe(pods []*corev1.Pod) {
	previous := r.pods
	r.pods = make(map[types.UID]relistedPod, len(pods))
	for _, pod := range pods {
		known := previous[pod.UID]
		if known.resourceVersion != pod.ResourceVersion {
			known = relistedPod{resourceVersion: pod.ResourceVersion, timers: r.schedule(pod.UID, known.timers)}
		}
		r.pods[pod.UID] = known
	}
	for uid, known := range previous {
		if _, remains := r.pods[uid]; !remains {
			r.schedule(uid, known.timers)
		}
	}
}

// schedule replaces a pod's pending requests with new ones.
func (r *Relister) schedule(uid types.UID, pending []*time.Timer) []*time.Timer {
	for _, timer := range pending {
		timer.Stop()
	}
	var timers []*time.Timer
	for _, delay := range relistDelays {
		timers = append(timers, time.AfterFunc(delay, func() { r.requests <- string(uid) }))
	}
	return timers
}
