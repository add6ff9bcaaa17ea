package account

import (
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/seatrial/seatrial/examples/nsx/api/v1alpha1"
)

// Few enough to stay clear of NSX's limit on concurrent calls.
const workers = 8

// Secrets selects the only Secrets that need to be watched.
func Secrets() labels.Selector {
	return labels.SelectorFromSet(labels.Set{managedByLabel: operatorName})
}

// AddTo starts the controller with the manager. A failed account is tried again
// after retryDelay, which doubles up to maxRetryDelay.
func (r *Reconciler) AddTo(mgr manager.Manager, retryDelay, maxRetryDelay time.Duration) error {
	return builder.ControllerManagedBy(mgr).
		Named("account").
		For(&v1alpha1.NSXServiceAccount{}, builder.WithPredicates(predicate.Funcs{UpdateFunc: needsWork})).
		Owns(&corev1.Secret{}, builder.OnlyMetadata).
		WithOptions(controller.Options{
			MaxConcurrentReconciles: workers,
			RateLimiter:             workqueue.NewTypedItemExponentialFailureRateLimiter[reconcile.Request](retryDelay, maxRetryDelay),
		}).
		Complete(r)
}

// needsWork ignores writes to the status, which would otherwise cut every back-off short.
// The start of a deletion raises the generation.
func needsWork(e event.UpdateEvent) bool {
	before, after := e.ObjectOld, e.ObjectNew
	// This does not ask whether it was there before: the watch may have skipped the version that had it.
	lostFinalizer := !controllerutil.ContainsFinalizer(after, v1alpha1.Finalizer)
	return lostFinalizer || before.GetGeneration() != after.GetGeneration() || before.GetUID() != after.GetUID()
}
