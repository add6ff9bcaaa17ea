package explore

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"time"

	"github.com/seatrial/seatrial/internal/explore/trial"
)

// These take turns with the kinds of trial.
const (
	referenceWork trial.Kind = "reference"
	shrinkWork    trial.Kind = "shrink"
)

// shares has each kind's share of the time, where that is not 1.
var shares = map[trial.Kind]int{referenceWork: 2, shrinkWork: 4, trial.Vary: 3, trial.Kill: 2, trial.Error: 3, trial.Drift: 2}

// repeatPenalty is added to a task's rank for each one that has been tried at the same point.
const repeatPenalty = 5

// advance is what a kind is charged when its task starts, so that several workers do not all take the same.
func advance(kind trial.Kind) time.Duration {
	if kind == shrinkWork {
		return shrinkTime
	}
	return 2 * time.Second
}

// task is a piece of work for one worker.
type task struct {
	kind        trial.Kind
	rank, order int
	point       string
	// parts is the number of trials in a sweep.
	parts int
	// id is the same for tasks that do the same.
	id string
	// subject is the workload that it belongs to.
	subject *subject
	run     func(context.Context, *session) error

	lot string
}

// queue spreads the time over the kinds, and within each takes the likeliest task first. It is not safe for concurrent use.
type queue struct {
	seed  int64
	tasks []*task
	seen  map[string]bool
	spent map[trial.Kind]time.Duration
	tried map[string]int
}

func newQueue(seed int64) *queue {
	return &queue{seed: seed, seen: map[string]bool{}, spent: map[trial.Kind]time.Duration{}, tried: map[string]int{}}
}

// add drops a task whose id it has had before.
func (q *queue) add(t task) {
	if q.seen[t.id] {
		return
	}
	q.seen[t.id] = true
	t.lot = fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, q.seed, t.id)))
	q.tasks = append(q.tasks, &t)
}

// take returns nil if there is no task.
func (q *queue) take() *task {
	if len(q.tasks) == 0 {
		return nil
	}
	next := slices.MinFunc(q.tasks, func(a, b *task) int {
		return cmp.Or(cmp.Compare(q.used(a.kind), q.used(b.kind)), cmp.Compare(a.kind, b.kind),
			cmp.Compare(q.rankOf(a), q.rankOf(b)), cmp.Compare(a.order, b.order), cmp.Compare(a.lot, b.lot))
	})
	q.tasks = slices.DeleteFunc(q.tasks, func(t *task) bool { return t == next })
	q.spent[next.kind] += advance(next.kind)
	q.tried[string(next.kind)+next.point]++
	return next
}

func (q *queue) used(kind trial.Kind) time.Duration {
	return q.spent[kind] / time.Duration(max(shares[kind], 1))
}

func (q *queue) rankOf(t *task) int { return t.rank + repeatPenalty*q.tried[string(t.kind)+t.point] }

// finish charges a task's kind with the time that it took.
func (q *queue) finish(t *task, took time.Duration) { q.spent[t.kind] += took - advance(t.kind) }

// putBack is for a task that was cut short, so that it counts as not tried.
func (q *queue) putBack(t *task) { q.tasks = append(q.tasks, t) }

func (q *queue) drop(of *subject) {
	q.tasks = slices.DeleteFunc(q.tasks, func(t *task) bool { return t.subject == of && t.kind != shrinkWork })
}

// remaining counts the tasks by kind.
func (q *queue) remaining() map[string]int {
	counts := map[string]int{}
	for _, t := range q.tasks {
		counts[string(t.kind)] += max(t.parts, 1)
	}
	return counts
}
