// Command operator reconciles one kind of example.com with controller-runtime. It runs the pod
// and applies the objects in an object's spec, and misbehaves as spec.bug tells it to.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/events"
	"k8s.io/klog/v2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/log/zap"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

const finalizer = "example.com/backup"

type reconciler struct {
	client.Client
	kind     string
	events   events.EventRecorder
	attempts map[types.UID]int
}

func main() {
	logger := zap.New(zap.UseDevMode(true))
	ctrl.SetLogger(logger)
	klog.SetLogger(logger)
	kind := os.Args[1]
	manager, err := ctrl.NewManager(ctrl.GetConfigOrDie(), ctrl.Options{
		// The others run without an election, so that an overloaded machine cannot cost them their lease.
		LeaderElection: kind == "Gizmo", LeaderElectionID: strings.ToLower(kind),
	})
	if err != nil {
		log.Fatal(err)
	}
	r := &reconciler{Client: manager.GetClient(), kind: kind, events: manager.GetEventRecorder("operator"), attempts: map[types.UID]int{}}
	if err := ctrl.NewControllerManagedBy(manager).For(r.empty()).Owns(&appsv1.Deployment{}).Complete(r); err != nil {
		log.Fatal(err)
	}
	log.Fatal(manager.Start(context.Background()))
}

func (r *reconciler) empty() *unstructured.Unstructured {
	return &unstructured.Unstructured{Object: map[string]any{"apiVersion": "example.com/v1", "kind": r.kind}}
}

func (r *reconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	object := r.empty()
	if err := r.Get(ctx, request.NamespacedName, object); err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	return ctrl.Result{}, r.reconcile(ctx, object)
}

func (r *reconciler) reconcile(ctx context.Context, object *unstructured.Unstructured) error {
	r.attempts[object.GetUID()]++
	firstTries := r.attempts[object.GetUID()] <= 2
	switch bug, _, _ := unstructured.NestedString(object.Object, "spec", "bug"); {
	case bug == "error":
		return errors.New("the billing service answered 503")
	case bug == "terminal":
		return reconcile.TerminalError(errors.New("the size is not supported"))
	case bug == "panic":
		var sizes map[string]int
		sizes[bug]++
	case bug == "crash":
		go panic("the index is corrupt")
		select {}
	case bug == "warning":
		r.events.Eventf(object, nil, corev1.EventTypeWarning, "BadSchedule", "Parse", "the schedule has six fields")
		return nil
	case bug == "condition":
		return r.setReady(ctx, object, "False", "InvalidSpec", "the version 99 is unknown")
	case bug == "finalizer" && object.GetDeletionTimestamp() != nil:
		return errors.New("cannot delete the backup: the bucket is locked")
	case bug == "finalizer" && controllerutil.AddFinalizer(object, finalizer):
		return r.Update(ctx, object)
	case bug == "conflict" && firstTries:
		cause := errors.New("the object has been modified; please apply your changes to the latest version and try again")
		return apierrors.NewConflict(schema.GroupResource{Group: "example.com", Resource: "widgets"}, object.GetName(), cause)
	case bug == "hiccup" && firstTries:
		r.events.Eventf(object, nil, corev1.EventTypeWarning, "Unreachable", "Connect", "the database is starting")
		return errors.New("the database is starting")
	}
	return r.converge(ctx, object)
}

func (r *reconciler) converge(ctx context.Context, object *unstructured.Unstructured) error {
	if name, found, _ := unstructured.NestedString(object.Object, "spec", "secretRef", "name"); found {
		secret := &unstructured.Unstructured{Object: map[string]any{"apiVersion": "v1", "kind": "Secret"}}
		if err := r.Get(ctx, types.NamespacedName{Namespace: object.GetNamespace(), Name: name}, secret); err != nil {
			return fmt.Errorf("read the credentials: %w", err)
		}
	}
	quiet, _, _ := unstructured.NestedBool(object.Object, "spec", "quiet")
	ready := true
	for _, child := range childrenOf(object) {
		err := r.apply(ctx, object, child)
		if err != nil && quiet {
			return r.setReady(ctx, object, "False", "Progressing", "")
		}
		if err != nil {
			return err
		}
		if child.GetKind() == "Deployment" {
			available, _, _ := unstructured.NestedInt64(child.Object, "status", "availableReplicas")
			ready = ready && available > 0
		}
	}
	if !ready {
		return r.setReady(ctx, object, "False", "Progressing", "waiting for the pods")
	}
	return r.setReady(ctx, object, "True", "Reconciled", "")
}

func childrenOf(object *unstructured.Unstructured) []*unstructured.Unstructured {
	var children []*unstructured.Unstructured
	listed, _, _ := unstructured.NestedSlice(object.Object, "spec", "objects")
	for _, fields := range listed {
		children = append(children, &unstructured.Unstructured{Object: fields.(map[string]any)})
	}
	if pod, found, _ := unstructured.NestedMap(object.Object, "spec", "pod"); found {
		labels := map[string]any{"app": object.GetName()}
		children = append(children, &unstructured.Unstructured{Object: map[string]any{
			"apiVersion": "apps/v1", "kind": "Deployment", "metadata": map[string]any{"name": object.GetName()},
			"spec": map[string]any{
				"selector": map[string]any{"matchLabels": labels},
				"template": map[string]any{"metadata": map[string]any{"labels": labels}, "spec": pod},
			},
		}})
	}
	return children
}

func (r *reconciler) apply(ctx context.Context, owner, child *unstructured.Unstructured) error {
	if namespaced, _ := r.IsObjectNamespaced(child); namespaced {
		child.SetNamespace(owner.GetNamespace())
		if err := ctrl.SetControllerReference(owner, child, r.Scheme()); err != nil {
			return err
		}
	}
	return r.Apply(ctx, client.ApplyConfigurationFromUnstructured(child), client.FieldOwner("operator"), client.ForceOwnership)
}

func (r *reconciler) setReady(ctx context.Context, object *unstructured.Unstructured, status, reason, message string) error {
	object.Object["status"] = map[string]any{
		"observedGeneration": object.GetGeneration(), "reason": reason,
		"conditions": []any{map[string]any{"type": "Ready", "status": status, "reason": reason, "message": message}},
	}
	return r.Status().Update(ctx, object)
}
