// Package bootstrap writes a cluster's first objects to an API server that may still be starting.
package bootstrap

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/seatrial/seatrial/internal/kube"
)

// Create calls a typed client's Create until the object exists. It retries NotFound and Forbidden
// too, since a starting server may lack its namespaces and refuses requests until admission is ready.
func Create[T any](ctx context.Context, create func(context.Context, T, metav1.CreateOptions) (T, error), object T) error {
	return kube.Poll(ctx, func() (bool, error) {
		_, err := create(ctx, object, metav1.CreateOptions{})
		switch {
		case err == nil, apierrors.IsAlreadyExists(err):
			return true, nil
		case kube.Transient(err), apierrors.IsNotFound(err), apierrors.IsForbidden(err):
			return false, nil
		}
		return false, err
	})
}
