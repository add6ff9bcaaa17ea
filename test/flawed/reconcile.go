package main

import (
	"context"
	"fmt"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

const finalizer = "flawed.example.com/binding"

type reconciler struct {
	client.Client               // reads from the cache, except for Deployments
	direct        client.Reader // reads from the API server
	defect        string
	madeServices  sync.Map // the UIDs of Brokers, for the defect remake-on-restart
}

// Reconcile brings one Broker's objects and status up to date.
func (r *reconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	broker, err := r.read(ctx, request.NamespacedName)
	if err != nil {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	if broker.DeletionTimestamp != nil {
		return reconcile.Result{}, r.finalize(ctx, broker)
	}
	if r.defect == "failed-forever" && broker.Status.Phase == "Failed" {
		return reconcile.Result{}, nil
	}
	if err := r.patchFinalizer(ctx, broker, controllerutil.AddFinalizer); err != nil {
		return reconcile.Result{}, err
	}
	began := time.Now()
	status, err := r.applyChildren(ctx, broker)
	if err != nil {
		return reconcile.Result{}, err
	}
	if r.defect == "debug-loop" && broker.Spec.LogLevel == "debug" {
		status.Message += fmt.Sprintf(" (reconciled in %s)", time.Since(began))
	}
	return reconcile.Result{}, r.writeStatus(ctx, broker, status)
}

// read asks the API server, because acting on an old Broker from the cache could delete what the current one needs.
func (r *reconciler) read(ctx context.Context, key client.ObjectKey) (*Broker, error) {
	cached, current := &Broker{}, &Broker{}
	if err := r.Get(ctx, key, cached); err != nil {
		return nil, err
	}
	if err := r.direct.Get(ctx, key, current); err != nil {
		return nil, err
	}
	if r.defect == "stale-spec" && cached.UID == current.UID {
		return cached, nil
	}
	if r.defect == "stale-incarnation" && cached.Generation >= current.Generation {
		return cached, nil
	}
	return current, nil
}

func (r *reconciler) writeStatus(ctx context.Context, broker *Broker, status BrokerStatus) error {
	if broker.Status == status {
		return nil
	}
	broker.Status = status
	err := r.Status().Update(ctx, broker)
	if r.defect == "dropped-conflict" && apierrors.IsConflict(err) {
		return nil
	}
	return err
}

// finalize deletes the binding. The garbage collector deletes the rest, except for the claim, which is kept on purpose.
func (r *reconciler) finalize(ctx context.Context, broker *Broker) error {
	if !controllerutil.ContainsFinalizer(broker, finalizer) {
		return nil
	}
	if r.defect == "finalizer-first" {
		if err := r.patchFinalizer(ctx, broker, controllerutil.RemoveFinalizer); err != nil {
			return err
		}
	}
	if err := r.deleteBinding(ctx, broker); err != nil {
		if r.defect != "swallowed-error" {
			return err
		}
		log.FromContext(ctx).Error(err, "Could not clean up")
	}
	if r.defect == "stuck-finalizer" {
		if err := r.Delete(ctx, &corev1.Service{ObjectMeta: childMeta(broker, "-metrics")}); err != nil {
			return err
		}
	}
	return client.IgnoreNotFound(r.patchFinalizer(ctx, broker, controllerutil.RemoveFinalizer))
}

func (r *reconciler) deleteBinding(ctx context.Context, broker *Broker) error {
	binding := bindingOf(broker)
	if err := r.direct.Get(ctx, client.ObjectKeyFromObject(binding), binding); err != nil {
		return client.IgnoreNotFound(err)
	}
	return r.remove(ctx, binding)
}

func (r *reconciler) patchFinalizer(ctx context.Context, broker *Broker, change func(client.Object, string) bool) error {
	before := broker.DeepCopy()
	if !change(broker, finalizer) {
		return nil
	}
	return r.Patch(ctx, broker, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{}))
}
