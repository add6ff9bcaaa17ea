package resync

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/api/journal"
	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/operator"
	"github.com/seatrial/seatrial/internal/project/config"
	"github.com/seatrial/seatrial/internal/suite"
)

const oldPod, newPod = "ops/manager-5d4f8-aaaaa", "ops/manager-5d4f8-bbbbb"

var manager = operator.Set{{
	NamespacedName: types.NamespacedName{Namespace: "ops", Name: "manager"},
	Pods:           []corev1.Pod{{ObjectMeta: metav1.ObjectMeta{Namespace: "ops", Name: "manager-5d4f8-aaaaa"}}},
	Reads:          []string{"widgets"},
}}

// fakeTracker returns one batch of writes from each Settle, with rising times.
type fakeTracker struct {
	operators operator.Set
	batches   [][]journal.Write
	restarts  int
	// waitedOut counts the waits that lasted to their bound.
	waitedOut int
	clock     int64
}

func (f *fakeTracker) Discover(context.Context, operator.Settings) (operator.Set, error) {
	return f.operators, nil
}

func (f *fakeTracker) Restart(context.Context) error {
	f.restarts++
	return nil
}

func (f *fakeTracker) Settle(context.Context) (operator.Set, []journal.Write, error) {
	if len(f.batches) == 0 {
		return f.operators, nil, nil
	}
	var writes []journal.Write
	for _, write := range f.batches[0] {
		f.clock++
		write.Time = time.Unix(f.clock, 0)
		writes = append(writes, write)
	}
	f.batches = f.batches[1:]
	return f.operators, writes, nil
}

// SettleUntil adds the batches that begin with a late write, for as long as the writes are not enough.
func (f *fakeTracker) SettleUntil(ctx context.Context, enough func([]journal.Write) bool) (operator.Set, []journal.Write, error) {
	_, writes, _ := f.Settle(ctx)
	for !enough(writes) {
		if len(f.batches) == 0 || len(f.batches[0]) == 0 || f.batches[0][0].Agent != afterTimer {
			f.waitedOut++
			break
		}
		_, more, _ := f.Settle(ctx)
		writes = append(writes, more...)
	}
	return f.operators, writes, nil
}

const afterTimer = "after a timer"

// delayed marks a write that the operator makes only some time after it has settled.
func delayed(write journal.Write) journal.Write {
	write.Agent = afterTimer
	return write
}

func newChecker(tracker *fakeTracker, gaps int, emit event.Sink) *checker {
	return &checker{tracker: tracker, countGaps: func() int { return gaps }, emit: emit, noise: map[field]bool{}}
}

func byPod(pod, verb, path, before, after string) journal.Write {
	write := journal.Write{User: "system:serviceaccount:ops:manager", Pod: pod, Verb: verb, Resource: "widgets", Kind: "Widget", Name: "w"}
	if path != "" {
		write.Changes = []event.Change{{Path: path, Before: before, After: after}}
	}
	return write
}

func byUser(user, size string) journal.Write {
	write := byPod("", journal.Update, "size", "", size)
	write.User = user
	return write
}

func TestAfterStep(t *testing.T) {
	type writes = []journal.Write
	update := func(path, before, after string) journal.Write {
		return byPod(newPod, journal.Update, path, before, after)
	}
	step, late := writes{byUser("alice", "2")}, update("ready", "1", "2")
	created, deleted := byPod(newPod, journal.Create, "", "", ""), byPod(newPod, journal.Delete, "", "", "")
	reaction := byPod(oldPod, journal.Update, "ready", "0", "1")
	missed := func(what string) string {
		return "missed event: only after a restart did ops/manager change\n  Widget w\n    " + what +
			"\nit had not reacted when\n  alice updated Widget w\n    size: none → 2"
	}
	const cannotJudge = "--check-resync cannot judge a change to Widget w, since %s wrote Widget w meanwhile"
	for name, c := range map[string]struct {
		// batches has the writes of the step, and then of each restart.
		batches          []writes
		gaps, restarts   int
		failure, warning string
	}{
		"no trigger":       {batches: []writes{{reaction}}},
		"nothing missed":   {batches: []writes{step}, restarts: 1},
		"a missed update":  {batches: []writes{step, {late, update("ready", "2", "3")}}, restarts: 2, failure: missed("ready: 1 → 3")},
		"a missed create":  {batches: []writes{step, {created, late}}, restarts: 2, failure: missed("created it")},
		"changed back":     {batches: []writes{step, {late, update("ready", "2", "1")}}, restarts: 1},
		"back by a timer":  {batches: []writes{step, {late}, {delayed(update("ready", "2", "1"))}}, restarts: 1},
		"back very late":   {batches: []writes{step, {late}, {update("ready", "2", "1")}}, restarts: 2},
		"created, deleted": {batches: []writes{step, {created, deleted}}, restarts: 1},
		"a timestamp":      {batches: []writes{step, {update("at", "1900000000", "1900000001")}}, restarts: 1},
		"noise":            {batches: []writes{step, {late}, {update("ready", "2", "3")}}, restarts: 2},
		"only the unanswered trigger is named": {
			batches:  []writes{{byUser("bob", "1"), reaction, step[0], byUser("system:kcm", "2")}, {late}},
			restarts: 2, failure: missed("ready: 1 → 2"),
		},
		"bob meanwhile":     {batches: []writes{step, {byUser("bob", "3"), late}}, restarts: 2, warning: fmt.Sprintf(cannotJudge, "bob")},
		"old pod meanwhile": {batches: []writes{step, {reaction, late}}, restarts: 2, warning: fmt.Sprintf(cannotJudge, "ops/manager")},
		"bob afterwards":    {batches: []writes{step, {late, byUser("bob", "3")}}, restarts: 2, failure: missed("ready: 1 → 2")},
		"lost writes": {
			batches: []writes{step}, gaps: 1, restarts: 1,
			failure: "--check-resync cannot judge this step: the journal lost some of its writes",
		},
	} {
		tracker := &fakeTracker{operators: manager, batches: c.batches}
		var failure, warning string
		emit := func(e event.Event) { warning += e.(event.Warning).Text }
		if err := newChecker(tracker, c.gaps, emit).AfterStep(t.Context()); err != nil {
			failure = err.Error()
		}
		if failure != c.failure || warning != c.warning || tracker.restarts != c.restarts {
			t.Errorf("%s: got %d restarts, the warning %q and the failure %q;\nwant %d, %q and %q",
				name, tracker.restarts, warning, failure, c.restarts, c.warning, c.failure)
		}
	}
}

func TestAnUnverifiedTestOnlyLetsTheOperatorCatchUp(t *testing.T) {
	trigger, late := byUser("alice", "2"), byPod(newPod, journal.Create, "", "", "")
	tracker := &fakeTracker{operators: manager, batches: [][]journal.Write{{trigger}, {late}}}
	c := newChecker(tracker, 1, event.Discard)
	if err := c.AfterTest(t.Context(), false); err != nil || tracker.restarts != 2 || c.verified != 0 || c.knownGaps != 1 {
		t.Errorf("got %v after %d restarts, with %d verified and %d gaps known", err, tracker.restarts, c.verified, c.knownGaps)
	}
}

func TestBeforeSuite(t *testing.T) {
	for name, c := range map[string]struct {
		operators operator.Set
		named     []string
		want      string
	}{
		"found":       {manager, nil, ""},
		"none":        {nil, nil, "--check-resync found no operator"},
		"several":     {append(operator.Set{{}}, manager...), nil, "cannot tell which of [/ ops/manager]"},
		"one missing": {manager, []string{"ops/manager", "ops/other"}, "there is no Deployment ops/other"},
	} {
		tracker := &fakeTracker{operators: c.operators}
		next := check.Suite{Project: &config.Config{Resync: config.Resync{Deployments: c.named}}}
		var hooks suite.Hooks
		err := newChecker(tracker, 0, event.Discard).BeforeSuite(t.Context(), next, &hooks)
		if c.want == "" && (err != nil || tracker.restarts != 1 || len(hooks.Step) != 1) {
			t.Errorf("%s: got %v after %d restarts, with %d hooks", name, err, tracker.restarts, len(hooks.Step))
		}
		if c.want != "" && (err == nil || !strings.Contains(err.Error(), c.want)) {
			t.Errorf("%s: got %v, want %q", name, err, c.want)
		}
	}
}
