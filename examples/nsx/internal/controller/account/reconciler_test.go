package account

import (
	"bytes"
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/event"

	"github.com/seatrial/seatrial/examples/nsx/api/v1alpha1"
	"github.com/seatrial/seatrial/examples/nsx/internal/simulator"
)

func TestConvergesAfterStoppingAtAnyWrite(t *testing.T) {
	wantGone := func(f *fixture) {
		err := f.cluster.Get(f.Context(), guest, &v1alpha1.NSXServiceAccount{})
		if !apierrors.IsNotFound(err) || f.nsx.Objects("") != 0 {
			f.Errorf("reading the account gives %v, and NSX has %d objects; want neither", err, f.nsx.Objects(""))
		}
	}
	replacing := []string{"importCertificate", "updateIdentity", "putControlPlane", "deleteCertificate"}
	for name, task := range map[string]struct {
		prepare, check func(*fixture)
		writes         []string
	}{
		"realize": {func(*fixture) {}, (*fixture).wantInOrder, []string{"createIdentity", "putControlPlane"}},
		"restore": {
			func(f *fixture) { f.reconcile(); f.must(f.cluster.Delete(f.Context(), f.secret())) }, (*fixture).wantInOrder,
			replacing,
		},
		"renew": {func(f *fixture) { f.clock.SetTime(f.clock.Now().Add(f.reconcile())) }, (*fixture).wantInOrder, replacing},
		"delete": {
			func(f *fixture) { f.reconcile(); f.must(f.cluster.Delete(f.Context(), f.account())) }, wantGone,
			[]string{"deleteControlPlane", "deleteIdentity", "deleteCertificate"},
		},
	} {
		for _, call := range task.writes {
			for moment, tookEffect := range map[string]bool{"before": false, "after": true} {
				t.Run(name+"/"+moment+" "+call, func(t *testing.T) {
					t.Parallel()
					f := newFixture(t)
					task.prepare(f)
					f.stopAt(call, tookEffect)
					f.reconcile()
					task.check(f)
				})
			}
		}
	}
}

// stopAt cancels a reconcile while NSX holds the call.
func (f *fixture) stopAt(call string, tookEffect bool) {
	f.nsx.Inject(simulator.Fault{Call: call, Hold: true, Drop: true, After: tookEffect})
	defer f.nsx.ClearFaults("")
	ctx, cancel := context.WithCancel(f.Context())
	defer cancel()
	go func() {
		_ = f.nsx.AwaitHits(ctx, "", 1)
		cancel()
	}()
	if _, err := f.try(ctx); !errors.Is(err, context.Canceled) {
		f.Fatalf("the reconcile ended with %v, without reaching %s", err, call)
	}
}

func TestRenewalWaitsForTheLastSevenDays(t *testing.T) {
	f := newFixture(t)
	untilDue := f.reconcile()
	if days := untilDue.Round(time.Hour).Hours() / 24; days != 358 {
		t.Fatalf("requeued after %v days, want 358", days)
	}
	first, version := f.secret(), f.account().ResourceVersion

	f.clock.SetTime(f.clock.Now().Add(untilDue - time.Minute))
	left := f.reconcile()
	if left != time.Minute || f.secret().ResourceVersion != first.ResourceVersion || f.account().ResourceVersion != version {
		t.Fatalf("a minute early, it requeued after %v or wrote something", left)
	}
	f.clock.SetTime(f.clock.Now().Add(time.Minute))
	f.reconcile()
	if bytes.Equal(f.secret().Data["tls.key"], first.Data["tls.key"]) {
		t.Error("the key was not renewed")
	}
	f.wantInOrder()
}

func TestALastingFailureIsReportedOnce(t *testing.T) {
	for want, cause := range map[string]func(*fixture){
		"too old; upgrade":         func(f *fixture) { f.nsx.Configure(simulator.Settings{Version: "3.2.1"}) },
		"too old to rotate":        func(f *fixture) { f.nsx.Configure(simulator.Settings{Version: "4.0.1"}) },
		"reading NSX's version":    func(f *fixture) { f.nsx.Configure(simulator.Settings{Version: strings.Repeat("?", 5000)}) },
		"is unreachable":           func(f *fixture) { f.nsx.Configure(simulator.Settings{Down: true}) },
		"another account (UID old": func(f *fixture) { f.nsx.PlantAccount("guest", "c", "old") },
		"no operator made":         func(f *fixture) { f.nsx.Plant("c-team-guest", nil) },
	} {
		t.Run(want, func(t *testing.T) {
			f := newFixture(t)
			cause(f)
			versions := map[string]bool{}
			for range 3 {
				if _, err := f.try(t.Context()); err == nil {
					t.Fatal("no error, so no retry")
				}
				versions[f.account().ResourceVersion] = true
			}
			status := f.account().Status
			if status.Phase != v1alpha1.PhaseFailed || !strings.Contains(status.Reason, want) ||
				len(status.Conditions[0].Message) > maxMessageLength {
				t.Errorf("the status is %+v", status)
			}
			if len(versions) != 1 || len(f.events.Events) != 1 {
				t.Errorf("got %d versions of the account and %d events, want one of each", len(versions), len(f.events.Events))
			}
		})
	}
}

func TestIdentityDeletedByHandIsMadeAgain(t *testing.T) {
	f := newFixture(t)
	f.reconcile()
	f.must(f.nsx.Client(t).DeleteIdentity(t.Context(), f.nsx.State("").Identities[0].ID))
	f.reconcile()
	f.wantInOrder()
}

func TestSecretThatLostItsOwnerIsAdopted(t *testing.T) {
	f := newFixture(t)
	f.reconcile()
	secret := f.secret()
	secret.OwnerReferences = nil
	f.must(f.cluster.Update(t.Context(), secret))
	f.reconcile()
	if !metav1.IsControlledBy(f.secret(), f.account()) || !bytes.Equal(f.secret().Data["tls.key"], secret.Data["tls.key"]) {
		t.Error("the Secret has no owner, or another key")
	}
}

func TestStatusIsWrittenToTheSameAccountOnly(t *testing.T) {
	for uid, want := range map[types.UID]v1alpha1.Phase{"uid-1": v1alpha1.PhaseFailed, "predecessor": ""} {
		f := newFixture(t)
		old, current := f.account(), f.account()
		old.UID = uid
		current.Status.ProxyEndpoints.Addresses = []v1alpha1.ProxyAddress{{IP: "192.0.2.1"}}
		f.must(f.cluster.Status().Update(t.Context(), current))

		f.must(f.reconciler.reportFailure(t.Context(), old, errors.New("no luck")))
		status, announced := f.account().Status, len(f.events.Events) > 0
		if status.Phase != want || len(status.ProxyEndpoints.Addresses) != 1 || announced != (want != "") {
			t.Errorf("after a failure of %s, the status is %+v, with %d events", uid, status, len(f.events.Events))
		}
	}
}

func TestNeedsWork(t *testing.T) {
	for name, test := range map[string]struct {
		change func(*v1alpha1.NSXServiceAccount)
		want   bool
	}{
		"status":         {func(a *v1alpha1.NSXServiceAccount) { a.Status.Phase = v1alpha1.PhaseFailed }, false},
		"spec":           {func(a *v1alpha1.NSXServiceAccount) { a.Generation++ }, true},
		"replaced":       {func(a *v1alpha1.NSXServiceAccount) { a.UID = "other" }, true},
		"lost finalizer": {func(a *v1alpha1.NSXServiceAccount) { a.Finalizers = nil }, true},
	} {
		before := &v1alpha1.NSXServiceAccount{}
		before.Finalizers = []string{v1alpha1.Finalizer}
		after := before.DeepCopy()
		test.change(after)
		if got := needsWork(event.UpdateEvent{ObjectOld: before, ObjectNew: after}); got != test.want {
			t.Errorf("%s: got %t, want %t", name, got, test.want)
		}
	}
	if bare := new(v1alpha1.NSXServiceAccount); !needsWork(event.UpdateEvent{ObjectOld: bare, ObjectNew: bare}) {
		t.Error("a finalizer that came and went between two events is not restored")
	}
}
