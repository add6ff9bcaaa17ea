package operator

import (
	"context"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/fake"

	"github.com/seatrial/seatrial/internal/api/annotation"
	"github.com/seatrial/seatrial/internal/api/journal"
)

// These tests run in a synctest bubble, whose clock is fake.

const (
	quiet    = time.Second
	patience = 10 * time.Second
	// slack allows for the polls that notice and confirm a state.
	slack = 4 * pollInterval
)

// fakeJournal says that each of the pods reads widgets and holds a lease.
type fakeJournal struct {
	pods []string
	// polls makes every pod's last request the present moment.
	polls bool
	// writeUntil is how long a user keeps creating widgets.
	writeUntil time.Time
	writes     []journal.Write
	// change may alter a pod's activity.
	change func(*journal.Activity)
}

// fakeQueues gives the state of every pod's queues.
type fakeQueues func() QueueState

func (f fakeQueues) State(context.Context, corev1.Pod) QueueState { return f() }

var noMetrics = fakeQueues(func() QueueState { return NoQueues })

func (f *fakeJournal) PodActivity(context.Context) (map[string]journal.Activity, error) {
	if time.Now().Before(f.writeUntil) {
		f.writes = append(f.writes, journal.Write{Time: time.Now(), Verb: journal.Create, Resource: "widgets"})
	}
	activity := journal.Activity{Reads: []string{"widgets"}, Leases: []string{"ops/leader"}}
	if f.polls {
		activity.Last = time.Now()
	}
	activities := map[string]journal.Activity{}
	for _, name := range f.pods {
		activities["ops/"+name+"-5d4f8-older"] = activity
		activity := activity
		if f.change != nil {
			f.change(&activity)
		}
		activities["ops/"+name+"-5d4f8-aaaaa"] = activity
	}
	return activities, nil
}

func (f *fakeJournal) Writes() []journal.Write { return f.writes }

// workload returns a Deployment and its pod.
func workload(name, image string, ready corev1.ConditionStatus) []runtime.Object {
	labels := map[string]string{"app": name, appsv1.DefaultDeploymentUniqueLabelKey: "5d4f8"}
	deployment := &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Namespace: "ops", Name: name}}
	deployment.Spec.Replicas = new(int32(1))
	deployment.Spec.Selector = &metav1.LabelSelector{MatchLabels: labels}
	if image != "foreign" {
		deployment.Spec.Template.Annotations = map[string]string{annotation.Revision: "1"}
	}
	deployment.Spec.Template.Spec.Containers = []corev1.Container{{Image: image}}
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "ops", Name: name + "-5d4f8-aaaaa", Labels: labels}}
	pod.OwnerReferences = []metav1.OwnerReference{{Kind: "ReplicaSet", Name: name + "-5d4f8", Controller: new(true)}}
	pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: ready}}
	return []runtime.Object{deployment, pod}
}

func discover(t *testing.T, tracker *Tracker, deployments ...string) Set {
	t.Helper()
	isBuilt := func(image string) bool { return image == "built" }
	found, err := tracker.Discover(t.Context(), Settings{Deployments: deployments, IsBuilt: isBuilt, Quiet: quiet, Patience: patience})
	if err != nil {
		t.Fatal(err)
	}
	return found
}

func TestDiscover(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var objects []runtime.Object
		for name, image := range map[string]string{"manager": "built", "silent": "built", "vendored": "pulled"} {
			objects = append(objects, workload(name, image, corev1.ConditionTrue)...)
		}
		tracker := NewTracker(fake.NewSimpleClientset(objects...), &fakeJournal{pods: []string{"manager", "vendored"}}, noMetrics)
		for want, named := range map[string][]string{"[ops/manager]": nil, "[ops/vendored]": {"ops/vendored"}, "[]": {"ops/silent"}} {
			if got := fmt.Sprint(discover(t, tracker, named...)); got != want {
				t.Errorf("with %q named, got %s, want %s", named, got, want)
			}
		}
	})
}

func TestDiscoverFallsBackOnAComponentThatIsNotBuilt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		objects := append(workload("vendored", "pulled", corev1.ConditionTrue), workload("dns", "foreign", corev1.ConditionTrue)...)
		tracker := NewTracker(fake.NewSimpleClientset(objects...), &fakeJournal{pods: []string{"vendored", "dns"}}, noMetrics)
		start := time.Now()
		if got := fmt.Sprint(discover(t, tracker)); got != "[ops/vendored]" || time.Since(start) > 0 {
			t.Errorf("got %s after %s", got, time.Since(start))
		}
	})
}

func TestAPodThatOnlySharesTheLabelsIsNotTheOperators(t *testing.T) {
	objects := workload("manager", "built", corev1.ConditionTrue)
	stray := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "ops", Name: "x", Labels: objects[1].(*corev1.Pod).Labels}}
	tracker := NewTracker(fake.NewSimpleClientset(append(objects, stray)...), &fakeJournal{pods: []string{"manager"}}, noMetrics)
	if found := discover(t, tracker); found.HasPod("ops/x") || !found.HasPod("ops/manager-5d4f8-aaaaa") {
		t.Errorf("the pods are %v", found[0].Pods)
	}
}

func TestSettleWaitsForAQuietOperatorToFinish(t *testing.T) {
	const soon, never = 4 * time.Second, time.Hour
	type signs struct {
		activity *journal.Activity
		queues   *QueueState
	}
	noLease := func(s signs) { s.activity.Leases = nil }
	noInformer := func(s signs) { s.activity.Reads = []string{"namespaces"} }
	working := func(s signs) { *s.queues = Working }
	for name, c := range map[string]struct {
		queues QueueState
		// unfinished changes the signs of a pod that has finished, for as long as it lasts.
		unfinished  func(signs)
		lasts, want time.Duration
	}{
		"waiting for its lease":  {NoQueues, noLease, soon, soon},
		"never leading":          {NoQueues, noLease, never, leaseLimit},
		"informers not started":  {NoQueues, noInformer, soon, soon},
		"never reading it again": {NoQueues, noInformer, never, startLimit},
		"queues not started":     {Idle, func(s signs) { *s.queues = NoQueues }, soon, soon},
		"working":                {Idle, working, soon, soon},
		"a worker that is stuck": {Idle, working, never, workLimit},
	} {
		synctest.Test(t, func(t *testing.T) {
			var until time.Time
			apply := func(activity *journal.Activity) QueueState {
				state := c.queues
				if time.Now().Before(until) {
					c.unfinished(signs{activity, &state})
				}
				return state
			}
			records := &fakeJournal{pods: []string{"manager"}, change: func(activity *journal.Activity) { apply(activity) }}
			queues := fakeQueues(func() QueueState { return apply(&journal.Activity{}) })
			tracker := NewTracker(fake.NewSimpleClientset(workload("manager", "built", corev1.ConditionTrue)...), records, queues)
			manager := discover(t, tracker)[0]
			expect := func(when string, want time.Duration) {
				start := time.Now()
				if _, _, err := tracker.Settle(t.Context()); err != nil || (time.Since(start)-want).Abs() > slack {
					t.Errorf("%s, %s: got %v after %s, want %s", name, when, err, time.Since(start), want)
				}
			}
			expect("before the restart", quiet)
			tracker.historyOf(manager).rememberReads(manager)
			until = time.Now().Add(c.lasts)
			expect("after the restart", c.want)
			expect("once more", quiet)
		})
	}
}

func TestSettleUntil(t *testing.T) {
	for _, c := range []struct{ enoughAfter, want time.Duration }{
		{0, quiet},
		{4 * time.Second, 4*time.Second + quiet},
		{time.Hour, quiet + patience + quiet},
	} {
		synctest.Test(t, func(t *testing.T) {
			client := fake.NewSimpleClientset(workload("manager", "built", corev1.ConditionTrue)...)
			tracker := NewTracker(client, &fakeJournal{pods: []string{"manager"}}, noMetrics)
			discover(t, tracker)
			start := time.Now()
			_, _, err := tracker.SettleUntil(t.Context(), func([]journal.Write) bool { return time.Since(start) >= c.enoughAfter })
			if took := time.Since(start); err != nil || (took-c.want).Abs() > 2*slack {
				t.Errorf("with enough after %s: got %v after %s, want %s", c.enoughAfter, err, took, c.want)
			}
		})
	}
}

func TestSettle(t *testing.T) {
	for name, c := range map[string]struct {
		ready    corev1.ConditionStatus
		polls    bool
		writeFor time.Duration
		want     time.Duration
	}{
		"idle":           {ready: corev1.ConditionTrue, want: quiet},
		"after triggers": {ready: corev1.ConditionTrue, writeFor: 3 * time.Second, want: 3*time.Second + quiet},
		"polling":        {ready: corev1.ConditionTrue, polls: true, want: busyFactor * quiet},
		"never quiet":    {ready: corev1.ConditionTrue, writeFor: time.Hour, want: churnLimit + busyFactor*quiet},
		"never ready":    {ready: corev1.ConditionFalse, want: restartTimeout + busyFactor*quiet},
	} {
		synctest.Test(t, func(t *testing.T) {
			start := time.Now()
			records := &fakeJournal{pods: []string{"manager"}, polls: c.polls, writeUntil: start.Add(c.writeFor)}
			tracker := NewTracker(fake.NewSimpleClientset(workload("manager", "built", c.ready)...), records, noMetrics)
			discover(t, tracker)
			_, writes, err := tracker.Settle(t.Context())
			if took := time.Since(start); (took - c.want).Abs() > slack {
				t.Errorf("%s: it took %s, want %s", name, took, c.want)
			}
			if (err == nil) != (c.ready == corev1.ConditionTrue) || len(writes) != len(records.writes) {
				t.Errorf("%s: got %v, and %d of %d writes", name, err, len(writes), len(records.writes))
			}
		})
	}
}

func TestRestartReleasesTheLeaseAndWaitsForANewLeader(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		lease := &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Namespace: "ops", Name: "leader"}}
		lease.Spec.HolderIdentity = new("old")
		client := fake.NewSimpleClientset(append(workload("manager", "built", corev1.ConditionTrue), lease)...)
		tracker := NewTracker(client, &fakeJournal{pods: []string{"manager"}}, noMetrics)
		discover(t, tracker)
		done := make(chan error, 1)
		go func() { done <- tracker.Restart(t.Context()) }()
		synctest.Wait()

		pods, err := client.CoreV1().Pods("ops").List(t.Context(), metav1.ListOptions{})
		if err != nil || len(pods.Items) > 0 {
			t.Errorf("the pods are %v, with %v", pods, err)
		}
		if holder, err := tracker.holderOf(t.Context(), "ops/leader"); holder != "" || err != nil || len(done) > 0 {
			t.Errorf("the holder is %q, with %v; Restart has returned: %v", holder, err, len(done) > 0)
		}
		lease.Spec.HolderIdentity = new("new")
		if _, err := client.CoordinationV1().Leases("ops").Update(t.Context(), lease, metav1.UpdateOptions{}); err != nil {
			t.Error(err)
		}
		if err := <-done; err != nil {
			t.Error(err)
		}
	})
}
