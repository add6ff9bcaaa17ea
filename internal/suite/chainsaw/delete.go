package chainsaw

import (
	"context"
	"errors"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/seatrial/seatrial/internal/input"
	"github.com/seatrial/seatrial/internal/kube"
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
		refusal := requestDeletion(ctx, a.cluster.Client, stored, a.settings.Propagation)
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

func requestDeletion(ctx context.Context, client *kube.Client, object kube.Stored, policy metav1.DeletionPropagation) error {
	err := client.Dynamic.Resource(object.Resource).Namespace(object.GetNamespace()).Delete(ctx, object.GetName(), metav1.DeleteOptions{PropagationPolicy: &policy})
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}

func gone(live *unstructured.Unstructured) bool { return live == nil }

func (r *testRun) awaitDeletion(ctx context.Context, client *kube.Client, object kube.Stored) error {
	timedOut, err := watchDeletion(ctx, client, object, gone)
	if timedOut {
		r.held = append(r.held, object.GetUID())
	}
	return err
}

// watchDeletion does not mind a controller's making a new object of the same name.
func watchDeletion(ctx context.Context, client *kube.Client, object kube.Stored, done func(live *unstructured.Unstructured) bool) (timedOut bool, err error) {
	last := object.Unstructured
	query := kube.Query{Resource: object.Resource, Namespace: object.GetNamespace(), Name: object.GetName()}
	err = client.Until(ctx, query, func(found []*unstructured.Unstructured) (bool, error) {
		if len(found) == 0 || found[0].GetUID() != object.GetUID() {
			return true, nil
		}
		last = found[0]
		return done(last), nil
	})
	switch {
	case err == nil || apierrors.IsNotFound(err) || apierrors.IsMethodNotSupported(err):
		return false, nil
	case !errors.Is(err, errTimedOut):
		return false, problem(kube.Describe(last), err.Error())
	}
	return true, stillThere(last)
}

func stillThere(object *unstructured.Unstructured) error {
	if finalizers := object.GetFinalizers(); len(finalizers) > 0 {
		return problem(kube.Describe(object), "was deleted but is held by its finalizers: "+strings.Join(finalizers, ", "))
	}
	return problem(kube.Describe(object), "was deleted but is still there")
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
		_ = requestDeletion(hurried, s.cluster.admin, object, s.settings.Propagation)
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
		if err := requestDeletion(ctx, s.cluster.admin, object, s.settings.Propagation); err != nil {
			return problem(kube.Describe(object.Unstructured), err.Error())
		}
		return await(ctx)
	})
}
