package chainsaw

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/seatrial/seatrial/internal/input"
	"github.com/seatrial/seatrial/internal/kube"
)

// hurriedCleanUp bounds each deletion after an interrupt, which is not awaited.
const hurriedCleanUp = time.Second

var namespaces = corev1.SchemeGroupVersion.WithResource("namespaces")

func (a *action) delete(ctx context.Context) error {
	var doomed, deleted []*unstructured.Unstructured
	query, err := a.locate(ctx)
	if err == nil {
		err = a.target.Client.Until(ctx, query, func(found []*unstructured.Unstructured) (bool, error) {
			doomed = found
			return true, nil
		})
	}
	if err != nil && !apierrors.IsNotFound(err) {
		return problem(kube.Describe(a.object), a.inPlainWords(err))
	}
	var failures []error
	for _, object := range doomed {
		refusal := a.requestDeletion(ctx, query.Resource, object, a.propagation)
		if refusal == nil {
			deleted = append(deleted, object)
		}
		failures = append(failures, a.expect(ctx, object, refusal))
	}
	for _, object := range deleted {
		failures = append(failures, a.awaitDeletion(ctx, query.Resource, object))
	}
	return errors.Join(failures...)
}

func (r *testRun) requestDeletion(ctx context.Context, resource schema.GroupVersionResource, object *unstructured.Unstructured, policy metav1.DeletionPropagation) error {
	err := r.target.Client.Dynamic.Resource(resource).Namespace(object.GetNamespace()).Delete(ctx, object.GetName(), metav1.DeleteOptions{PropagationPolicy: &policy})
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}

// awaitDeletion does not mind a controller's making a new object of the same name.
func (r *testRun) awaitDeletion(ctx context.Context, resource schema.GroupVersionResource, object *unstructured.Unstructured) error {
	last := object
	query := kube.Query{Resource: resource, Namespace: object.GetNamespace(), Name: object.GetName()}
	err := r.target.Client.Until(ctx, query, func(found []*unstructured.Unstructured) (bool, error) {
		i := slices.IndexFunc(found, func(live *unstructured.Unstructured) bool { return live.GetUID() == object.GetUID() })
		if i >= 0 {
			last = found[i]
		}
		return i < 0, nil
	})
	switch {
	case err == nil || apierrors.IsNotFound(err) || apierrors.IsMethodNotSupported(err):
		return nil
	case !errors.Is(err, errTimedOut):
		return problem(kube.Describe(object), err.Error())
	case len(last.GetFinalizers()) > 0:
		return problem(kube.Describe(object), "was deleted but is held by its finalizers: "+strings.Join(last.GetFinalizers(), ", "))
	}
	return problem(kube.Describe(object), "was deleted but is still there")
}

// deleteLater makes the deletion of an object part of the test's clean-up.
func (r *testRun) deleteLater(s scope, step string, at input.Position, resource schema.GroupVersionResource, object *unstructured.Unstructured, await bool) {
	if object.GetUID() == "" {
		return // A review, such as a SubjectAccessReview, is not stored.
	}
	r.undo = append(r.undo, func(ctx context.Context) {
		if ctx.Err() != nil {
			hurried, cancel := context.WithTimeout(context.WithoutCancel(ctx), hurriedCleanUp)
			defer cancel()
			_ = r.requestDeletion(hurried, resource, object, s.propagation)
			return
		}
		r.attempt(ctx, step+" (clean-up)", at, func() error {
			ctx, cancel := context.WithTimeoutCause(ctx, s.timeouts.Cleanup.Duration, errTimedOut)
			defer cancel()
			if err := r.requestDeletion(ctx, resource, object, s.propagation); err != nil {
				return problem(kube.Describe(object), err.Error())
			}
			if !await {
				return nil
			}
			return r.awaitDeletion(ctx, resource, object)
		})
	})
}
