package account

import (
	"context"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/seatrial/seatrial/examples/nsx/api/v1alpha1"
)

// patch applies edit to the account and, if that changes it, sends the difference. It reports whether it did.
//
// The lock keeps the write from landing on a new account of the same name: then, as when the account is
// gone, the error is NotFound. Other conflicts are retried on the spot, since the proxy controller writes too.
func (r *Reconciler) patch(
	ctx context.Context, account *v1alpha1.NSXServiceAccount,
	edit func(*v1alpha1.NSXServiceAccount), send func(client.Object, client.Patch) error,
) (sent bool, err error) {
	current := account
	err = retry.RetryOnConflict(retry.DefaultRetry, func() error {
		if current == nil {
			current = &v1alpha1.NSXServiceAccount{}
			if err := r.Live.Get(ctx, client.ObjectKeyFromObject(account), current); err != nil {
				return err
			}
		}
		before, after := current, current.DeepCopy()
		current = nil
		if before.UID != account.UID {
			return apierrors.NewNotFound(v1alpha1.GroupVersion.WithResource("nsxserviceaccounts").GroupResource(), account.Name)
		}
		edit(after)
		if equality.Semantic.DeepEqual(before, after) {
			return nil
		}
		if err := send(after, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{})); err != nil {
			return err
		}
		if before == account {
			after.DeepCopyInto(account) // This spares the next write a conflict with this one.
		}
		sent = true
		return nil
	})
	return sent, err
}
