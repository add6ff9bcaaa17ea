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
	// hurriedCleanUp bounds each deletion after an interrupt, which is not awaited.
	hurriedCleanUp = time.Second
	// Once one object has outlasted its time-out, the others do not each get their own.
	impatientCleanUp = 3 * time.Second
)

func (a *action) delete(ctx context.Context) error {
	var doomed []*unstructured.Unstructured
	query, err := a.locate(ctx)
	if err == nil {
		err = a.cluster.Until(ctx, query, func(found []*unstructured.Unstructured) (bool, error) {
			doomed = found
			return true, nil
		})
	}
	if err != nil && !apierrors.IsNotFound(err) {
		return problem(kube.Describe(a.object), a.inPlainWords(err))
	}
	var deleted []kube.Stored
	var failures []error
	for _, object := range doomed {
		stored := kube.Stored{Unstructured: object, Resource: query.Resource}
		refusal := a.cluster.Delete(ctx, stored, a.settings.Propagation)
		if refusal == nil {
			deleted = append(deleted, stored)
		}
		failures = append(failures, a.expect(ctx, object, refusal))
	}
	for _, object := range deleted {
		failures = append(failures, a.awaitDeletion(ctx, a.cluster.admin, object))
	}
	return errors.Join(failures...)
}

func (r *testRun) awaitDeletion(ctx context.Context, client *kube.Client, object kube.Stored) error {
	err := client.AwaitDeletion(ctx, object, nil)
	if _, lingers := errors.AsType[*kube.NotDeletedError](err); lingers {
		r.held = append(r.held, object.GetUID())
	}
	return err
}

// deleteLater makes the deletion of an object part of the test's clean-up.
func (a *action) deleteLater(object kube.Stored) {
	if object.GetUID() == "" {
		return // A review, such as a SubjectAccessReview, is not stored.
	}
	a.undo = append(a.undo, func(ctx context.Context) {
		a.deleteNow(ctx, a.scope, a.step, a.op.At, object, func(ctx context.Context) error {
			if object.Resource == namespaces {
				return a.awaitNamespaceGone(ctx, a.cluster.admin, object.Unstructured, true)
			}
			return a.awaitDeletion(ctx, a.cluster.admin, object)
		})
	})
}

// deleteNow is one deletion of the clean-up.
func (r *testRun) deleteNow(ctx context.Context, s scope, step string, at input.Position, object kube.Stored, await func(context.Context) error) {
	if ctx.Err() != nil {
		hurried, cancel := context.WithTimeout(context.WithoutCancel(ctx), hurriedCleanUp)
		defer cancel()
		_ = s.cluster.admin.Delete(hurried, object, s.settings.Propagation)
		return
	}
	limit := s.settings.Timeouts.Cleanup.Duration
	if len(r.held) > 0 {
		limit = min(limit, impatientCleanUp)
	}
	r.actOn(s.cluster.admin)
	r.attempt(ctx, step+" (clean-up)", at, func() error {
		ctx, cancel := context.WithTimeoutCause(ctx, limit, errTimedOut)
		defer cancel()
		if err := s.cluster.admin.Delete(ctx, object, s.settings.Propagation); err != nil {
			return problem(kube.Describe(object.Unstructured), err.Error())
		}
		return await(ctx)
	})
}
