package operator

import (
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/kubectl/pkg/util/podutils"

	"github.com/seatrial/seatrial/internal/api/journal"
	"github.com/seatrial/seatrial/internal/kube"
)

const (
	// churnLimit is how long a cluster may keep changing before it is taken as it is.
	churnLimit = 10 * time.Second
	// busyFactor times the quiet time is how long requests that change nothing, and
	// starting pods, can delay settling. An operator may poll, and a pod never get ready.
	busyFactor = 6
	// latencyFactor times the API server's response time is the quiet time on a machine that is overloaded.
	latencyFactor = 4
)

// Settle waits until the operators have done all that they are going to do for now. They must be
// ready and leading, have started to read what their earlier pods read, and have empty work queues,
// and nothing that concerns them may have happened for the quiet time. Settle returns the
// operators, and the writes since the previous call returned.
func (t *Tracker) Settle(ctx context.Context) (Set, []journal.Write, error) {
	limit := restartTimeout + busyFactor*t.settings.Quiet
	ctx, cancel := context.WithTimeoutCause(ctx, limit, fmt.Errorf("the operator was not ready within %s", limit))
	defer cancel()
	var operators Set
	var writes []journal.Write
	timer := quietTimer{quiet: t.settings.Quiet}
	wasQuiet := false
	err := kube.PollEvery(ctx, pollInterval, func() (bool, error) {
		// This is asked before the journal, which then has the writes of whatever work has just ended.
		finished := wasQuiet && t.haveFinished(ctx, operators, timer.readySince)
		// The time is taken first, so that the requests below cover everything up to it.
		now := time.Now()
		if t.podsAreStarting(ctx) {
			timer.lastBusy = now
		}
		timer.quiet = max(t.settings.Quiet, min(latencyFactor*time.Since(now), churnLimit))
		var err error
		if operators, err = t.find(ctx); err != nil {
			return false, err
		}
		unseen := t.unseenWrites()
		writes = append(writes, unseen...)
		timer.observe(now, operators, unseen)
		wasQuiet = timer.hasSettled(now)
		return finished && wasQuiet, nil
	})
	return operators, writes, err
}

// SettleUntil is like Settle, but goes on waiting, up to the settings' Patience, until the writes are enough.
// It is for work that an operator has put off with a timer, of which there is no sign until it is done.
func (t *Tracker) SettleUntil(ctx context.Context, enough func([]journal.Write) bool) (Set, []journal.Write, error) {
	operators, writes, err := t.Settle(ctx)
	if err != nil {
		return nil, nil, err
	}
	deadline := time.Now().Add(t.settings.Patience)
	isOver := func() bool { return enough(writes) || time.Now().After(deadline) }
	for !isOver() {
		err := kube.PollEvery(ctx, pollInterval, func() (bool, error) {
			_, err := t.journal.PodActivity(ctx)
			writes = append(writes, t.unseenWrites()...)
			return isOver(), err
		})
		if err != nil {
			return nil, nil, err
		}
		var more []journal.Write
		if operators, more, err = t.Settle(ctx); err != nil {
			return nil, nil, err
		}
		writes = append(writes, more...)
	}
	return operators, writes, nil
}

func (t *Tracker) unseenWrites() []journal.Write {
	unseen := t.journal.Writes()[t.seen:]
	t.seen += len(unseen)
	return unseen
}

// quietTimer decides when operators have been quiet for long enough.
type quietTimer struct {
	quiet time.Duration
	// readySince is zero while an operator is not ready.
	readySince time.Time
	// lastChange is of the last write that concerns an operator, or its last new watch.
	lastChange time.Time
	// lastBusy is of the last sign of work that changed nothing.
	lastBusy time.Time
}

func (q *quietTimer) observe(now time.Time, operators Set, writes []journal.Write) {
	for _, write := range writes {
		if operators.IsTrigger(write) || operators.Wrote(write) && write.IsMeaningful() {
			q.lastChange = later(q.lastChange, write.Time)
		}
	}
	for _, o := range operators {
		q.lastChange = later(q.lastChange, o.LastNewRead)
		q.lastBusy = later(q.lastBusy, o.LastRequest)
		if !o.Ready {
			q.readySince = time.Time{}
			return
		}
	}
	if q.readySince.IsZero() {
		q.readySince = now
	}
}

func (q *quietTimer) hasSettled(now time.Time) bool {
	if q.readySince.IsZero() {
		return false
	}
	unchanged := now.Sub(later(q.lastChange, q.readySince))
	idle := unchanged >= q.quiet && now.Sub(q.lastBusy) >= q.quiet
	onlyBusy := unchanged >= busyFactor*q.quiet
	neverQuiet := now.Sub(q.readySince) > churnLimit+busyFactor*q.quiet
	return idle || onlyBusy || neverQuiet
}

// podsAreStarting reports whether a new pod is not ready yet, so that its status is about to change.
func (t *Tracker) podsAreStarting(ctx context.Context) bool {
	const scheduledAndUnfinished = "spec.nodeName!=,status.phase!=Succeeded,status.phase!=Failed"
	pods, err := t.client.CoreV1().Pods("").List(ctx, metav1.ListOptions{FieldSelector: scheduledAndUnfinished})
	if err != nil {
		return false // The next request reports a cluster that does not answer.
	}
	return slices.ContainsFunc(pods.Items, func(pod corev1.Pod) bool {
		return !podutils.IsPodReady(&pod) && pod.DeletionTimestamp == nil && time.Since(pod.CreationTimestamp.Time) < churnLimit
	})
}
