package proxy

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/seatrial/seatrial/examples/nsx/api/v1alpha1"
)

// One change is a write to every account, and each write mostly waits for etcd.
const workers = 16

type queue = workqueue.TypedRateLimitingInterface[reconcile.Request]

// AddTo starts the controller with the manager, whose cache must be limited to Services().
func (r *Reconciler) AddTo(mgr manager.Manager) error {
	return builder.ControllerManagedBy(mgr).
		Named("proxy").
		For(&v1alpha1.NSXServiceAccount{}, builder.WithPredicates(predicate.Funcs{UpdateFunc: endpointsChanged})).
		// A Service that loses its label leaves the cache, and so arrives as a deletion too.
		Watches(&corev1.Service{}, handler.Funcs{
			CreateFunc: func(ctx context.Context, _ event.CreateEvent, q queue) { r.enqueueAll(ctx, q) },
			UpdateFunc: func(ctx context.Context, _ event.UpdateEvent, q queue) { r.enqueueAll(ctx, q) },
			DeleteFunc: func(ctx context.Context, _ event.DeleteEvent, q queue) { r.enqueueAll(ctx, q) },
		}).
		WithOptions(controller.Options{MaxConcurrentReconciles: workers}).
		Complete(r)
}

// endpointsChanged passes our own writes too: the proxy may have changed back
// while the cache still showed the account from before the write.
func endpointsChanged(e event.UpdateEvent) bool {
	before, after := e.ObjectOld.(*v1alpha1.NSXServiceAccount), e.ObjectNew.(*v1alpha1.NSXServiceAccount)
	return before.UID != after.UID || !equality.Semantic.DeepEqual(before.Status.ProxyEndpoints, after.Status.ProxyEndpoints)
}

func (r *Reconciler) enqueueAll(ctx context.Context, q queue) {
	var accounts v1alpha1.NSXServiceAccountList
	if err := r.Client.List(ctx, &accounts, client.UnsafeDisableDeepCopy); err != nil {
		// Reading the cache fails only while the manager stops.
		log.FromContext(ctx).Error(err, "Could not list accounts after the proxy changed")
		return
	}
	for _, account := range accounts.Items {
		q.Add(reconcile.Request{NamespacedName: client.ObjectKeyFromObject(&account)})
	}
}
