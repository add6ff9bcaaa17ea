package main

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
)

const (
	nameLabel      = "flawed.example.com/broker"
	namespaceLabel = "flawed.example.com/namespace"
)

func labelsOf(broker *Broker) map[string]string {
	return map[string]string{nameLabel: broker.Name, namespaceLabel: broker.Namespace}
}

func childMeta(broker *Broker, suffix string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: broker.Namespace, Name: broker.Name + suffix}
}

// apply creates or updates a child that the Broker owns. It calls set on what exists, or else on the empty child.
func (r *reconciler) apply(ctx context.Context, broker *Broker, child client.Object, set func()) error {
	_, err := controllerutil.CreateOrUpdate(ctx, r.Client, child, func() error {
		set()
		return r.own(broker, child)
	})
	return err
}

// applyUnowned is apply for an object that gets labels but no owner reference.
func (r *reconciler) applyUnowned(ctx context.Context, broker *Broker, object client.Object, set func()) error {
	_, err := controllerutil.CreateOrUpdate(ctx, r.Client, object, func() error {
		set()
		object.SetLabels(labels.Merge(object.GetLabels(), labelsOf(broker)))
		return nil
	})
	return err
}

func (r *reconciler) own(broker *Broker, child client.Object) error {
	// SetControllerReference compares names alone, so it would take a child from another Broker of the same name.
	if owner := metav1.GetControllerOf(child); owner != nil && owner.UID != broker.UID && r.defect != "stale-incarnation" {
		return fmt.Errorf("%s still belongs to %s %s", child.GetName(), owner.Kind, owner.UID)
	}
	child.SetLabels(labels.Merge(child.GetLabels(), labelsOf(broker)))
	return controllerutil.SetControllerReference(broker, child, r.Scheme())
}

// prune deletes the Broker's children of one kind whose names start with prefix, except for those in keep.
func (r *reconciler) prune(ctx context.Context, broker *Broker, list client.ObjectList, prefix string, keep ...string) error {
	if err := r.List(ctx, list, client.InNamespace(broker.Namespace)); err != nil {
		return err
	}
	return meta.EachListItem(list, func(item runtime.Object) error {
		child := item.(client.Object)
		if !metav1.IsControlledBy(child, broker) || !strings.HasPrefix(child.GetName(), prefix) || slices.Contains(keep, child.GetName()) {
			return nil
		}
		return r.remove(ctx, child)
	})
}

// remove deletes the object that was read, and never a later one of the same name.
func (r *reconciler) remove(ctx context.Context, object client.Object) error {
	return client.IgnoreNotFound(r.Delete(ctx, object, client.Preconditions{UID: new(object.GetUID())}))
}
