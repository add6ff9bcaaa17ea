package chainsaw

import (
	"context"
	"errors"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/seatrial/seatrial/internal/kube"
	"github.com/seatrial/seatrial/internal/project/input"
)

const (
	// interruptedDeleteTimeout bounds each delete request after an interrupt.
	interruptedDeleteTimeout = time.Second
	// reducedCleanUpTimeout applies once one deletion has timed out, so that the
	// remaining objects do not each wait for the full time-out.
	reducedCleanUpTimeout = 3 * time.Second
)

// delete runs a delete operation, and waits until the objects are gone.
func (a *action) delete(ctx context.Context) error {
	objects, err := a.selectedObjects(ctx)
	if err != nil && !apierrors.IsNotFound(err) {
		return detailedError(kube.Describe(a.object), a.describeError(err))
	}
	var deleted []kube.Stored
	var failures []error
	for _, object := range objects {
		requestErr := a.cluster.Delete(ctx, object, a.settings.Propagation)
		if requestErr == nil {
			deleted = append(deleted, object)
		}
		failures = append(failures, a.expect(ctx, object.Unstructured, requestErr))
	}
	for _, object := range deleted {
		failures = append(failures, a.awaitDeletion(ctx, a.cluster.admin, object))
	}
	return errors.Join(failures...)
}

// selectedObjects returns the objects that the document selects by name or by labels.
func (a *action) selectedObjects(ctx context.Context) ([]kube.Stored, error) {
	query, err := a.locate(ctx)
	if err != nil {
		return nil, err
	}
	var objects []kube.Stored
	err = a.cluster.Until(ctx, query, func(found []*unstructured.Unstructured) (bool, error) {
		for _, object := range found {
			objects = append(objects, kube.Stored{Unstructured: object, Resource: query.Resource})
		}
		return true, nil
	})
	return objects, err
}

func (r *testRun) awaitDeletion(ctx context.Context, client *kube.Client, object kube.Stored) error {
	err := client.AwaitDeletion(ctx, object, nil)
	if remaining, notDeleted := errors.AsType[*kube.NotDeletedError](err); notDeleted {
		r.undeleted = append(r.undeleted, remaining.GetUID())
	}
	return err
}

// deleteLater makes the deletion of an object part of the test's clean-up.
func (a *action) deleteLater(object kube.Stored) {
	if object.GetUID() == "" {
		return // A review, such as a SubjectAccessReview, is not stored.
	}
	a.cleanUps = append(a.cleanUps, func(ctx context.Context) {
		a.deleteNow(ctx, a.scope, a.step, a.op.At, object, func(ctx context.Context) error {
			if object.Resource == namespaces {
				return a.awaitNamespaceGone(ctx, a.cluster.admin, object.Unstructured, true)
			}
			return a.awaitDeletion(ctx, a.cluster.admin, object)
		})
	})
}

// awaitFunc waits until something has happened, or ctx ends.
type awaitFunc func(ctx context.Context) error

// deleteNow deletes one object during clean-up. After an interrupt it only sends the request.
func (r *testRun) deleteNow(ctx context.Context, s scope, step string, at input.Position, object kube.Stored, await awaitFunc) {
	if ctx.Err() != nil {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), interruptedDeleteTimeout)
		defer cancel()
		_ = s.cluster.admin.Delete(ctx, object, s.settings.Propagation)
		return
	}
	limit := s.settings.Timeouts.Cleanup.Duration
	if len(r.undeleted) > 0 {
		limit = min(limit, reducedCleanUpTimeout)
	}
	r.noteCluster(s.cluster.admin)
	r.attempt(ctx, step+" (clean-up)", at, func() error {
		r.failureContext.Subject = kube.Query{Resource: object.Resource, Namespace: object.GetNamespace(), Name: object.GetName()}
		ctx, cancel := context.WithTimeoutCause(ctx, limit, errTimedOut)
		defer cancel()
		if err := s.cluster.admin.Delete(ctx, object, s.settings.Propagation); err != nil {
			return detailedError(kube.Describe(object.Unstructured), err.Error())
		}
		return await(ctx)
	})
}
