package kube

import (
	"context"
	"fmt"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// Delete asks for an object's deletion. One that is gone already is no failure.
func (c *Client) Delete(ctx context.Context, object Stored, policy metav1.DeletionPropagation) error {
	err := c.Dynamic.Resource(object.Resource).Namespace(object.GetNamespace()).Delete(ctx, object.GetName(), metav1.DeleteOptions{PropagationPolicy: &policy})
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}

// AwaitDeletion returns once an object is gone or, if it is set, enough accepts
// it. It does not mind a controller's making a new one of the same name. When
// ctx ends first, the error is a *NotDeletedError.
func (c *Client) AwaitDeletion(ctx context.Context, object Stored, enough func(*unstructured.Unstructured) bool) error {
	last := object.Unstructured
	query := Query{Resource: object.Resource, Namespace: object.GetNamespace(), Name: object.GetName()}
	err := c.Until(ctx, query, func(found []*unstructured.Unstructured) (bool, error) {
		if len(found) == 0 || found[0].GetUID() != object.GetUID() {
			return true, nil
		}
		last = found[0]
		return enough != nil && enough(last), nil
	})
	switch {
	case err == nil || apierrors.IsNotFound(err) || apierrors.IsMethodNotSupported(err):
		return nil
	case ctx.Err() == nil:
		return fmt.Errorf("%s\n  %w", Describe(last), err)
	}
	return &NotDeletedError{last}
}

// NotDeletedError is an object that was deleted and has not gone.
type NotDeletedError struct{ *unstructured.Unstructured }

func (l *NotDeletedError) Error() string {
	if finalizers := l.GetFinalizers(); len(finalizers) > 0 {
		return Describe(l.Unstructured) + "\n  was deleted but is held by its finalizers: " + strings.Join(finalizers, ", ")
	}
	return Describe(l.Unstructured) + "\n  was deleted but is still there"
}
