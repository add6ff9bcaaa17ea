// Package account realizes NSXServiceAccounts on NSX, keeps their Secrets, and cleans up after them.
package account

import (
	"context"
	"errors"
	"fmt"
	"time"

	"k8s.io/client-go/tools/events"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/seatrial/seatrial/examples/nsx/api/v1alpha1"
	"github.com/seatrial/seatrial/examples/nsx/internal/registrar"
)

// +kubebuilder:rbac:groups=nsx.vmware.com,resources=nsxserviceaccounts,verbs=get;list;watch;patch
// +kubebuilder:rbac:groups=nsx.vmware.com,resources=nsxserviceaccounts/status,verbs=patch
// +kubebuilder:rbac:groups="",resources=secrets,verbs=get;list;watch;create;update;delete
// +kubebuilder:rbac:groups=events.k8s.io,resources=events,verbs=create;patch

// Reconciler realizes one account at a time.
type Reconciler struct {
	Client client.Client
	// Live reads past the cache. Acting on a stale Secret would put a certificate on
	// NSX whose key nobody has, and two reads cost little beside the calls to NSX.
	Live      client.Reader
	Events    events.EventRecorder
	Clock     clock.PassiveClock
	Registrar *registrar.Registrar
	// Managers and CA are passed on to the guests.
	Managers []string
	CA       []byte
}

// Reconcile returns every failure, so that it is retried with back-off: nothing
// in the cluster tells us when NSX is back, is upgraded, or has freed a name.
func (r *Reconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	account := &v1alpha1.NSXServiceAccount{}
	if err := r.Live.Get(ctx, request.NamespacedName, account); err != nil {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	var result reconcile.Result
	var err error
	if account.DeletionTimestamp.IsZero() {
		result.RequeueAfter, err = r.realize(ctx, account)
	} else {
		err = r.finalize(ctx, account)
	}
	if err != nil {
		return reconcile.Result{}, errors.Join(err, r.reportFailure(ctx, account, err))
	}
	return result, nil
}

// realize returns the time left until the certificate is due.
func (r *Reconciler) realize(ctx context.Context, account *v1alpha1.NSXServiceAccount) (time.Duration, error) {
	if err := r.editFinalizers(ctx, account, controllerutil.AddFinalizer); err != nil {
		return 0, client.IgnoreNotFound(err)
	}
	if err := r.Registrar.CheckVersion(ctx, account.Spec.EnableCertRotation); err != nil {
		return 0, err
	}
	claim, err := r.Registrar.Claim(ctx, account)
	if err != nil {
		return 0, err
	}
	// The key is stored before NSX learns of it, so that no crash can lose it.
	secret, pair, err := r.storeKeyPair(ctx, account, claim.Name)
	if err != nil {
		return 0, err
	}
	clusterID, err := claim.Register(ctx, string(pair.Certificate))
	if err != nil {
		return 0, err
	}
	if err := r.publishKeyPair(ctx, account, secret, pair); err != nil {
		return 0, err
	}
	if err := claim.Prune(ctx); err != nil {
		return 0, err
	}
	// A RequeueAfter of 0 would mean never.
	untilDue := max(pair.Due(account.Spec.EnableCertRotation).Sub(r.Clock.Now()), time.Second)
	return untilDue, r.reportSuccess(ctx, account, claim, clusterID)
}

func (r *Reconciler) finalize(ctx context.Context, account *v1alpha1.NSXServiceAccount) error {
	if !controllerutil.ContainsFinalizer(account, v1alpha1.Finalizer) {
		return nil
	}
	_, err := r.Registrar.Remove(ctx, registrar.OwnerFor(account))
	if err != nil {
		return fmt.Errorf("removing the account from NSX: %w", err)
	}
	if err := r.deleteSecret(ctx, account); err != nil {
		return err
	}
	return client.IgnoreNotFound(r.editFinalizers(ctx, account, controllerutil.RemoveFinalizer))
}

func (r *Reconciler) editFinalizers(ctx context.Context, account *v1alpha1.NSXServiceAccount, edit func(client.Object, string) bool) error {
	_, err := r.patch(ctx, account,
		func(updated *v1alpha1.NSXServiceAccount) { edit(updated, v1alpha1.Finalizer) },
		func(updated client.Object, patch client.Patch) error { return r.Client.Patch(ctx, updated, patch) })
	if err != nil {
		return fmt.Errorf("writing the finalizer: %w", err)
	}
	return nil
}
