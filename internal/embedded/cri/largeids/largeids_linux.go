// Package largeids lets pods use user and group ids that the cluster's user namespace lacks, such as
// those that OpenShift assigns. Each gets a stand-in from the cluster's range. The kubelet gives the
// pod's files to the stand-in, and a nested user namespace shows it to the containers as the original.
package largeids

import (
	"maps"
	"sync"

	corev1 "k8s.io/api/core/v1"

	"github.com/seatrial/seatrial/internal/sys/host/userns"
)

// Stand-ins come from ids that systemd sets aside for temporary users, and so images do not use.
const firstStandIn, standInCount = 61184, 2816

// Table holds a node's stand-ins. An id keeps its own, so that its files in a volume outlast a pod.
type Table struct {
	has func(id int) bool

	mu       sync.Mutex
	standIns map[int]standIn
	clock    uint64
	// pods has the original of each stand-in that Edit has put in a pod, by the pod's UID.
	pods map[string]map[int]int
}

type standIn struct {
	id       int
	lastUsed uint64
}

// For returns a table for a cluster's user namespace. One with a single id needs no
// stand-ins, since it ignores changes of owner and shows its id as any other.
func For(cluster userns.Mapping) *Table {
	return newTable(func(id int) bool { return cluster.IsSingle() || cluster.Has(id) })
}

func newTable(has func(id int) bool) *Table { return &Table{has: has, standIns: map[int]standIn{}} }

// Edit takes all of a node's pods, and returns them with stand-ins for the ids that the cluster lacks.
func (t *Table) Edit(pods []*corev1.Pod) []*corev1.Pod {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.pods = map[string]map[int]int{}
	edited := make([]*corev1.Pod, len(pods))
	for i, pod := range pods {
		edited[i] = pod
		originals := map[int]int{}
		for _, id := range idsIn(pod) {
			if !t.has(int(*id)) {
				originals[t.standInFor(int(*id))] = int(*id)
			}
		}
		if len(originals) == 0 {
			continue
		}
		t.pods[string(pod.UID)] = originals
		edited[i] = pod.DeepCopy()
		for _, id := range idsIn(edited[i]) {
			*id = int64(t.standInFor(int(*id)))
		}
	}
	return edited
}

func idsIn(pod *corev1.Pod) []*int64 {
	var ids []*int64
	add := func(optional ...*int64) {
		for _, id := range optional {
			if id != nil {
				ids = append(ids, id)
			}
		}
	}
	addContainer := func(security *corev1.SecurityContext) {
		if security != nil {
			add(security.RunAsUser, security.RunAsGroup)
		}
	}
	if security := pod.Spec.SecurityContext; security != nil {
		add(security.RunAsUser, security.RunAsGroup, security.FSGroup)
		for i := range security.SupplementalGroups {
			add(&security.SupplementalGroups[i])
		}
	}
	for i := range pod.Spec.InitContainers {
		addContainer(pod.Spec.InitContainers[i].SecurityContext)
	}
	for i := range pod.Spec.Containers {
		addContainer(pod.Spec.Containers[i].SecurityContext)
	}
	for i := range pod.Spec.EphemeralContainers {
		addContainer(pod.Spec.EphemeralContainers[i].SecurityContext)
	}
	return ids
}

// Originals returns the original of each stand-in that Edit has put in a pod. The map is the caller's.
func (t *Table) Originals(podUID string) map[int]int {
	t.mu.Lock()
	defer t.mu.Unlock()
	originals := map[int]int{}
	maps.Copy(originals, t.pods[podUID])
	return originals
}

// StandIn returns the cluster's id for a pod's, which is the same if the cluster has it.
func (t *Table) StandIn(id int) int {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.standInFor(id)
}

func (t *Table) standInFor(id int) int {
	if t.has(id) {
		return id
	}
	entry, found := t.standIns[id]
	if !found {
		entry.id = t.freeStandIn()
	}
	t.clock++
	t.standIns[id] = standIn{id: entry.id, lastUsed: t.clock}
	return entry.id
}

// freeStandIn takes back the one that has been unused for longest, once all are given out.
func (t *Table) freeStandIn() int {
	if len(t.standIns) < standInCount {
		return firstStandIn + len(t.standIns)
	}
	owner, oldest := 0, standIn{lastUsed: t.clock + 1}
	for id, entry := range t.standIns {
		if entry.lastUsed < oldest.lastUsed {
			owner, oldest = id, entry
		}
	}
	delete(t.standIns, owner)
	return oldest.id
}
