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

	"github.com/seatrial/seatrial/internal/api/journal"
)

// These tests run in a synctest bubble, whose clock is fake.

const quiet = time.Second

// fakeJournal says that each of the pods reads widgets and holds a lease.
type fakeJournal struct {
	pods []string
	// polls makes every pod's last request the present moment.
	polls bool
	// writeUntil is how long a user keeps creating widgets.
	writeUntil time.Time
	writes     []journal.Write
}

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
		activities["ops/"+name+"-5d4f8-aaaaa"] = activity
	}
	return activities, nil
}

func (f *fakeJournal) Writes() []journal.Write { return f.writes }

// workload returns a Deployment and its pod.
func workload(name, image string, ready corev1.ConditionStatus) []runtime.Object {
	labels := map[string]string{"app": name}
	deployment := &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Namespace: "ops", Name: name}}
	deployment.Spec.Replicas = new(int32(1))
	deployment.Spec.Selector = &metav1.LabelSelector{MatchLabels: labels}
	deployment.Spec.Template.Spec.Containers = []corev1.Container{{Image: image}}
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "ops", Name: name + "-5d4f8-aaaaa", Labels: labels}}
	pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: ready}}
	return []runtime.Object{deployment, pod}
}

func discover(t *testing.T, tracker *Tracker, deployments ...string) Set {
	t.Helper()
	isBuilt := func(image string) bool { return image == "built" }
	found, err := tracker.Discover(t.Context(), Settings{Deployments: deployments, IsBuilt: isBuilt, Quiet: quiet})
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
		tracker := NewTracker(fake.NewSimpleClientset(objects...), &fakeJournal{pods: []string{"manager", "vendored"}})
		for want, named := range map[string][]string{"[ops/manager]": nil, "[ops/vendored]": {"ops/vendored"}, "[]": {"ops/silent"}} {
			if got := fmt.Sprint(discover(t, tracker, named...)); got != want {
				t.Errorf("with %q named, got %s, want %s", named, got, want)
			}
		}
	})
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
		"never ready":    {ready: corev1.ConditionFalse, want: restartTimeout},
	} {
		synctest.Test(t, func(t *testing.T) {
			start := time.Now()
			records := &fakeJournal{pods: []string{"manager"}, polls: c.polls, writeUntil: start.Add(c.writeFor)}
			tracker := NewTracker(fake.NewSimpleClientset(workload("manager", "built", c.ready)...), records)
			discover(t, tracker)
			_, writes, err := tracker.Settle(t.Context())
			if took := time.Since(start); (took - c.want).Abs() > 2*pollInterval {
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
		tracker := NewTracker(client, &fakeJournal{pods: []string{"manager"}})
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
