package kube

import (
	"context"
	"fmt"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// Delete requests an object's deletion. It is not an error if the object is already gone.
func (c *Client) Delete(ctx context.Context, object Stored, policy metav1.DeletionPropagation) error {
	resource := c.Dynamic.Resource(object.Resource).Namespace(object.GetNamespace())
	err := resource.Delete(ctx, object.GetName(), metav1.DeleteOptions{PropagationPolicy: &policy})
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}

// AwaitDeletion returns once an object is gone, or once stopEarly, which may be
// nil, returns true for it. A new object with the same name but another UID counts
// as gone, unless it is being deleted: Delete goes by name, so it may have hit that
// one. When ctx ends first, the error is a *NotDeletedError.
func (c *Client) AwaitDeletion(ctx context.Context, object Stored, stopEarly func(*unstructured.Unstructured) bool) error {
	last := object.Unstructured
	query := Query{Resource: object.Resource, Namespace: object.GetNamespace(), Name: object.GetName()}
	err := c.Until(ctx, query, func(found []*unstructured.Unstructured) (bool, error) {
		if len(found) == 0 || found[0].GetUID() != object.GetUID() && found[0].GetDeletionTimestamp() == nil {
			return true, nil
		}
		last = found[0]
		return stopEarly != nil && stopEarly(last), nil
	})
	switch {
	case err == nil || apierrors.IsNotFound(err) || apierrors.IsMethodNotSupported(err):
		return nil
	case ctx.Err() == nil:
		return fmt.Errorf("%s\n  %w", Describe(last), err)
	}
	return &NotDeletedError{last}
}

// NotDeletedError reports an object that still exists after its deletion was requested.
type NotDeletedError struct{ *unstructured.Unstructured }

func (e *NotDeletedError) Error() string {
	if finalizers := e.GetFinalizers(); len(finalizers) > 0 {
		return Describe(e.Unstructured) + "\n  was deleted but is held by its finalizers: " + strings.Join(finalizers, ", ")
	}
	return Describe(e.Unstructured) + "\n  was deleted but is still there"
}
