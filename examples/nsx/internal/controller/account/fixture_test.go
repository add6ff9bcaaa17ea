package account

import (
	"context"
	"errors"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/events"
	clocktesting "k8s.io/utils/clock/testing"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/seatrial/seatrial/examples/nsx/api/v1alpha1"
	"github.com/seatrial/seatrial/examples/nsx/internal/registrar"
	"github.com/seatrial/seatrial/examples/nsx/internal/simulator/simulatortest"
)

// fixture is one account with rotation, in a fake cluster, and a simulated NSX.
type fixture struct {
	*testing.T
	nsx        *simulatortest.Server
	cluster    client.WithWatch
	clock      *clocktesting.FakePassiveClock
	events     *events.FakeRecorder
	reconciler *Reconciler
}

var guest = client.ObjectKey{Namespace: "team", Name: "guest"}

func newFixture(t *testing.T) *fixture {
	f := &fixture{
		T:      t,
		nsx:    simulatortest.Start(t),
		clock:  clocktesting.NewFakePassiveClock(time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)),
		events: events.NewFakeRecorder(100),
	}
	scheme := runtime.NewScheme()
	f.must(errors.Join(corev1.AddToScheme(scheme), v1alpha1.AddToScheme(scheme)))
	account := &v1alpha1.NSXServiceAccount{
		ObjectMeta: metav1.ObjectMeta{Namespace: guest.Namespace, Name: guest.Name, UID: "uid-1"},
		Spec:       v1alpha1.NSXServiceAccountSpec{EnableCertRotation: true},
	}
	f.cluster = fake.NewClientBuilder().WithScheme(scheme).WithObjects(account).WithStatusSubresource(account).Build()
	f.reconciler = &Reconciler{
		Client: f.cluster, Live: f.cluster, Events: f.events, Clock: f.clock, CA: f.nsx.Config.CA,
		Registrar: &registrar.Registrar{NSX: f.nsx.Client(t), Cluster: "c"},
	}
	return f
}

func (f *fixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f *fixture) try(ctx context.Context) (reconcile.Result, error) {
	return f.reconciler.Reconcile(ctx, reconcile.Request{NamespacedName: guest})
}

func (f *fixture) reconcile() time.Duration {
	f.Helper()
	result, err := f.try(f.Context())
	f.must(err)
	return result.RequeueAfter
}

func (f *fixture) account() *v1alpha1.NSXServiceAccount {
	f.Helper()
	account := &v1alpha1.NSXServiceAccount{}
	f.must(f.cluster.Get(f.Context(), guest, account))
	return account
}

func (f *fixture) secret() *corev1.Secret {
	f.Helper()
	secret := &corev1.Secret{}
	f.must(f.cluster.Get(f.Context(), secretKey(f.account()), secret))
	return secret
}

// wantInOrder checks that NSX has one of each object, with the Secret's certificate.
func (f *fixture) wantInOrder() {
	f.Helper()
	state, data, status := f.nsx.State(""), f.secret().Data, f.account().Status
	if len(state.Identities) != 1 || len(state.Certificates) != 1 || len(state.ControlPlanes) != 1 {
		f.Fatalf("NSX has %d identities, %d certificates and %d control planes, want one of each",
			len(state.Identities), len(state.Certificates), len(state.ControlPlanes))
	}
	certificate, plane := state.Certificates[0], state.ControlPlanes[0]
	stored := string(data["tls.crt"])
	if state.Identities[0].CertificateID != certificate.ID || certificate.PEM != stored || plane.Certificate != certificate.PEM {
		f.Error("the identity, the control plane and the Secret do not have the same certificate")
	}
	if len(data) != 3 {
		f.Errorf("the Secret has %d keys, want 3", len(data))
	}
	if status.Phase != v1alpha1.PhaseRealized || status.ClusterID != plane.NodeID {
		f.Errorf("the status is %+v, want it realized with ID %s", status, plane.NodeID)
	}
}
