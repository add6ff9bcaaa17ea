package explore

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/seatrial/seatrial/internal/explore/trial"
)

func drain(q *queue, took func(*task) time.Duration) []string {
	var order []string
	for next := q.take(); next != nil; next = q.take() {
		q.finish(next, took(next))
		order = append(order, next.id)
	}
	return order
}

func oneSecond(*task) time.Duration { return time.Second }

func TestTheOrderDependsOnTheSeedAndNotOnWhenTasksWereAdded(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var tasks []task
		for i, rank := range rapid.SliceOf(rapid.IntRange(0, 3)).Draw(t, "ranks") {
			kind := rapid.SampledFrom(trial.Kinds()).Draw(t, "kind")
			tasks = append(tasks, task{kind: kind, rank: rank, point: fmt.Sprint(i % 3), id: fmt.Sprint(i)})
		}
		seed := rapid.Int64().Draw(t, "seed")
		first, second := newQueue(seed), newQueue(seed)
		for i, shuffled := range rapid.Permutation(tasks).Draw(t, "order") {
			first.add(tasks[i])
			second.add(shuffled)
			second.add(shuffled)
		}
		a, b := drain(first, oneSecond), drain(second, oneSecond)
		if !slices.Equal(a, b) || len(a) != len(tasks) {
			t.Fatalf("got %v and %v", a, b)
		}
	})
}

func TestKindsShareTheTimeAndNewPointsComeFirst(t *testing.T) {
	q := newQueue(1)
	q.add(task{kind: trial.Drift, rank: 0, point: "a", id: "slow"})
	q.add(task{kind: trial.Drift, rank: 1, point: "a", id: "same point"})
	q.add(task{kind: trial.Drift, rank: 2, point: "b", id: "new point"})
	q.add(task{kind: trial.Missed, rank: 5, point: "c", id: "quick"})
	q.add(task{kind: trial.Missed, rank: 6, point: "d", id: "quick too"})
	got := drain(q, func(t *task) time.Duration {
		if t.id == "slow" {
			return time.Minute
		}
		return time.Second
	})
	if want := []string{"slow", "quick", "quick too", "new point", "same point"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
