package node

import (
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
)

// relister has the kubelet look at a pod's containers after each change to the pod.
// Between two steps of a pod, the kubelet waits for such a look, and takes its own
// only once a second. A step ends at no moment that we can see, so it asks a few times.
type relister struct {
	requests chan string
	pods     map[types.UID]relisted
}

type relisted struct {
	version string
	timers  []*time.Timer
}

var relistAfter = []time.Duration{5 * time.Millisecond, 25 * time.Millisecond, 75 * time.Millisecond, 200 * time.Millisecond, 450 * time.Millisecond}

// see takes all of the node's pods. It is not for concurrent use.
func (r *relister) see(pods []*corev1.Pod) {
	gone := r.pods
	r.pods = make(map[types.UID]relisted, len(pods))
	for _, pod := range pods {
		known := gone[pod.UID]
		if delete(gone, pod.UID); known.version != pod.ResourceVersion {
			known = relisted{pod.ResourceVersion, r.askAgain(pod.UID, known.timers)}
		}
		r.pods[pod.UID] = known
	}
	for uid, known := range gone {
		r.askAgain(uid, known.timers)
	}
}

func (r *relister) askAgain(uid types.UID, earlier []*time.Timer) (timers []*time.Timer) {
	for _, timer := range earlier {
		timer.Stop()
	}
	for _, delay := range relistAfter {
		timers = append(timers, time.AfterFunc(delay, func() { r.requests <- string(uid) }))
	}
	return timers
}
