package chainsaw

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/seatrial/seatrial/internal/kube"
	"github.com/seatrial/seatrial/internal/sys/loadaware"
)

const (
	// explainTimeout bounds the search for what holds a namespace that was not deleted in time.
	explainTimeout = 5 * time.Second
	// fastDeletionTimeout is for clusters that an earlier release started, which are slow to delete a namespace.
	fastDeletionTimeout = time.Second
)

// awaitNamespaceGone waits for a deleted namespace, and names whatever holds it.
// reusable says that a later test may need the namespace's name.
//
// The namespace controller waits 5 s before it empties a namespace. On a cluster that
// seatrial made we empty it ourselves, and wait only as long as the verdict or the
// name's next use requires.
func (r *testRun) awaitNamespaceGone(ctx context.Context, client *kube.Client, namespace *unstructured.Unstructured, reusable bool) error {
	if r.target.Disposable && client == r.target.Client {
		if r.target.FastNamespaceDeletion && isDeletedQuickly(ctx, client, namespace) {
			return nil
		}
		mustBeGone := reusable || hasOwnFinalizers(ctx, client, namespace.GetName())
		emptied, err := r.emptyNamespace(ctx, client, namespace.GetName(), mustBeGone)
		if err != nil {
			return err
		}
		if !mustBeGone || !emptied {
			return nil
		}
		finalizeNamespace(ctx, client, namespace.GetName())
	}
	if err := r.awaitDeletion(ctx, client, kube.Stored{Unstructured: namespace, Resource: namespaces}); err != nil {
		return errors.Join(err, heldByFinalizers(ctx, client, namespace.GetName()))
	}
	return nil
}

// hasOwnFinalizers reports whether a namespace has a finalizer beside Kubernetes' own, or may
// have one. It reads the namespace afresh, because the test or an operator may have added one.
func hasOwnFinalizers(ctx context.Context, client *kube.Client, name string) bool {
	live, err := client.Typed.CoreV1().Namespaces().Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return !apierrors.IsNotFound(err)
	}
	isOwn := func(finalizer corev1.FinalizerName) bool { return finalizer != corev1.FinalizerKubernetes }
	return len(live.Finalizers) > 0 || slices.ContainsFunc(live.Spec.Finalizers, isOwn)
}

// heldByFinalizers returns an error for each object in the namespace that has a finalizer.
func heldByFinalizers(ctx context.Context, client *kube.Client, namespace string) error {
	ctx, cancel := loadaware.WithTimeout(context.WithoutCancel(ctx), explainTimeout)
	defer cancel()
	contents, _ := client.Contents(ctx, namespace)
	var errs []error
	for _, object := range contents {
		if len(object.GetFinalizers()) > 0 {
			errs = append(errs, &kube.NotDeletedError{Unstructured: object.Unstructured})
		}
	}
	return errors.Join(errs...)
}

// isDeletedQuickly waits for the namespace controller to delete a namespace. It gives
// up as soon as the controller's first pass has left something behind.
func isDeletedQuickly(ctx context.Context, client *kube.Client, namespace *unstructured.Unstructured) bool {
	ctx, cancel := context.WithTimeout(ctx, fastDeletionTimeout)
	defer cancel()
	blocked := false
	stored := kube.Stored{Unstructured: namespace, Resource: namespaces}
	err := client.AwaitDeletion(ctx, stored, func(live *unstructured.Unstructured) bool {
		blocked = isDeletionBlocked(ctx, client, live)
		return blocked
	})
	return err == nil && !blocked
}

func isDeletionBlocked(ctx context.Context, client *kube.Client, namespace *unstructured.Unstructured) bool {
	if len(namespace.GetFinalizers()) > 0 {
		return true
	}
	switch kube.Condition(namespace, string(corev1.NamespaceContentRemaining)).Status {
	case metav1.ConditionTrue:
		return true
	case metav1.ConditionFalse:
		// The condition does not count pods that are terminating.
		pods, err := client.Typed.CoreV1().Pods(namespace.GetName()).List(ctx, metav1.ListOptions{Limit: 1})
		return err != nil || len(pods.Items) > 0
	}
	return false
}

// emptyNamespace deletes what is in a namespace. With mustBeGone it waits until every
// object is gone, and otherwise only until none has a finalizer.
func (r *testRun) emptyNamespace(ctx context.Context, client *kube.Client, namespace string, mustBeGone bool) (emptied bool, err error) {
	contents, err := client.Contents(ctx, namespace)
	if err != nil {
		return false, fmt.Errorf("cannot look into the namespace %s: %w", namespace, err)
	}
	enough := func(live *unstructured.Unstructured) bool { return !mustBeGone && len(live.GetFinalizers()) == 0 }
	awaited := slices.DeleteFunc(slices.Clone(contents), func(o kube.Stored) bool { return enough(o.Unstructured) })
	if len(awaited) == 0 {
		return mustBeGone, nil
	}
	for _, object := range contents {
		_ = client.Delete(ctx, object, metav1.DeletePropagationBackground) // If this fails, the wait below reports it.
	}
	errs := make([]error, len(awaited))
	emptied = true
	var waits sync.WaitGroup
	for i, object := range awaited {
		if slices.Contains(r.undeleted, object.GetUID()) {
			emptied = false // The test has failed for it already.
			continue
		}
		waits.Go(func() { errs[i] = client.AwaitDeletion(ctx, object, enough) })
	}
	waits.Wait()
	return emptied, errors.Join(errs...)
}

// finalizeNamespace removes the "kubernetes" finalizer from an empty namespace, as its
// controller would. On any failure it leaves the job to that controller.
func finalizeNamespace(ctx context.Context, client *kube.Client, name string) {
	core := client.Typed.CoreV1()
	if err := core.Events(name).DeleteCollection(ctx, metav1.DeleteOptions{}, metav1.ListOptions{}); err != nil {
		return
	}
	live, err := core.Namespaces().Get(ctx, name, metav1.GetOptions{})
	if err != nil || live.DeletionTimestamp == nil {
		return
	}
	live.Spec.Finalizers = slices.DeleteFunc(live.Spec.Finalizers, func(finalizer corev1.FinalizerName) bool {
		return finalizer == corev1.FinalizerKubernetes
	})
	_, _ = core.Namespaces().Finalize(ctx, live, metav1.UpdateOptions{})
}
