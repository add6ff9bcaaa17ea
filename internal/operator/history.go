package operator

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
)

// How long a quiet operator is waited for. What it has once failed to do in that time is not waited for again.
const (
	startLimit = 10 * time.Second
	// leaseLimit leaves time for a lease of the usual 15 s to expire.
	leaseLimit = 30 * time.Second
	workLimit  = time.Minute
)

// QueueState is what a pod's metrics say of its work queues.
type QueueState int

// The states are ordered, so that the greatest of several pods' is the operator's.
const (
	// NoQueues is also the state of a pod whose metrics cannot be read.
	NoQueues QueueState = iota
	Idle
	Working
)

// Queues is a Metrics, or a test's fake.
type Queues interface {
	State(ctx context.Context, pod corev1.Pod) QueueState
}

// task is something that an operator has yet to do.
type task struct {
	name  string
	limit time.Duration
}

// history is what an operator's earlier pods did, and so what a new pod is expected to do.
type history struct {
	// lastReads are those of the pods before the last restart, and commonReads those before every restart.
	lastReads, commonReads sets.Set[string]
	// startReads, if set, are all that a new pod is waited for.
	startReads sets.Set[string]
	hasQueues  bool
	givenUp    sets.Set[task]
}

func (t *Tracker) historyOf(o Operator) *history {
	if t.histories[o.NamespacedName] == nil {
		t.histories[o.NamespacedName] = &history{givenUp: sets.New[task]()}
	}
	return t.histories[o.NamespacedName]
}

func (h *history) rememberReads(o Operator) {
	h.lastReads = sets.New(o.CurrentReads...)
	if h.commonReads == nil {
		h.commonReads = h.lastReads
	}
	h.commonReads = h.commonReads.Intersection(h.lastReads)
}

// ExpectOnly takes operators that have started and have nothing to do. Their later pods are then
// not waited for to read more than these have, such as what they watch only once they need it.
func (t *Tracker) ExpectOnly(operators Set) {
	for _, o := range operators {
		t.historyOf(o).startReads = sets.New(o.CurrentReads...)
	}
}

// haveFinished reports whether operators that are quiet have also started up and emptied their queues.
func (t *Tracker) haveFinished(ctx context.Context, operators Set, readySince time.Time) bool {
	finished := true
	for _, o := range operators {
		h := t.historyOf(o)
		queues := t.Queues(ctx, o)
		h.hasQueues = h.hasQueues || queues != NoQueues
		waited := time.Since(later(readySince, o.LastNewRead))
		for _, task := range h.unfinished(o, queues) {
			if waited > task.limit {
				h.givenUp.Insert(task)
			}
			finished = finished && h.givenUp.Has(task)
		}
	}
	return finished
}

// Queues returns the state of an operator's. It leaves out replicas on standby, whose queues may fill while nothing works on them.
func (t *Tracker) Queues(ctx context.Context, o Operator) QueueState {
	pods := o.Pods
	if len(o.Leaders) > 0 {
		pods = o.Leaders
	}
	state := NoQueues
	for _, pod := range pods {
		state = max(state, t.queues.State(ctx, pod))
	}
	return state
}

func (h *history) unfinished(o Operator, queues QueueState) []task {
	lead := task{"take its lease", leaseLimit}
	if len(o.Leases) > 0 && len(o.Leaders) == 0 && !h.givenUp.Has(lead) {
		return []task{lead}
	}
	var tasks []task
	if queues == Working {
		tasks = append(tasks, task{"empty its queues", workLimit})
	}
	// A pod may have read some resources only for objects that are gone by now. Where its
	// queues show that it has started, there is no need to wait and see about those.
	expected := h.lastReads
	if h.hasQueues {
		expected = h.commonReads
		if queues == NoQueues {
			tasks = append(tasks, task{"start its queues", startLimit})
		}
	}
	if h.startReads != nil {
		expected = h.startReads
	}
	for resource := range expected.Difference(sets.New(o.CurrentReads...)) {
		tasks = append(tasks, task{"read " + resource, startLimit})
	}
	return tasks
}
