package chainsaw

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/seatrial/seatrial/internal/kube"
)

// explainLimit bounds the look at a namespace that did not go in time.
const explainLimit = 5 * time.Second

// awaitNamespaceGone fails by name for whatever holds a deleted namespace.
// Kubernetes idles for 5 s before it empties one, so on a cluster that
// seatrial made we do that ourselves, as far as the verdict or the name's next use needs it.
func (r *testRun) awaitNamespaceGone(ctx context.Context, client *kube.Client, namespace *unstructured.Unstructured, reusable bool) error {
	if r.target.Disposable && client == r.target.Client {
		if r.target.FastNamespaceDeletion && goesPromptly(ctx, client, namespace) {
			return nil
		}
		finalizers, _, _ := unstructured.NestedStringSlice(namespace.Object, "spec", "finalizers")
		whole := reusable || len(namespace.GetFinalizers()) > 0 || len(finalizers) > 1
		emptied, err := r.sweep(ctx, client, namespace.GetName(), whole)
		if err != nil || !whole || !emptied {
			return err
		}
		release(ctx, client, namespace.GetName())
	}
	err := r.awaitDeletion(ctx, client, kube.Stored{Unstructured: namespace, Resource: namespaces})
	if err == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), explainLimit)
	defer cancel()
	contents, _ := client.Contents(ctx, namespace.GetName())
	errs := []error{err}
	for _, object := range contents {
		if len(object.GetFinalizers()) > 0 {
			errs = append(errs, &kube.NotDeletedError{Unstructured: object.Unstructured})
		}
	}
	return errors.Join(errs...)
}

// goesPromptly gives up as soon as the namespace's first emptying has left something.
func goesPromptly(ctx context.Context, client *kube.Client, namespace *unstructured.Unstructured) bool {
	// A cluster from an earlier release is not prompt.
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	lingers := false
	err := client.AwaitDeletion(ctx, kube.Stored{Unstructured: namespace, Resource: namespaces}, func(live *unstructured.Unstructured) bool {
		remaining := kube.Condition(live, string(corev1.NamespaceContentRemaining)).Status
		if lingers = len(live.GetFinalizers()) > 0 || remaining == metav1.ConditionTrue; remaining == metav1.ConditionFalse && !lingers {
			// The condition does not count pods that are stopping.
			pods, err := client.Typed.CoreV1().Pods(live.GetName()).List(ctx, metav1.ListOptions{Limit: 1})
			lingers = err != nil || len(pods.Items) > 0
		}
		return lingers
	})
	return err == nil && !lingers
}

// sweep deletes what is in a namespace, and waits until all of it is gone or,
// unless whole is set, until no finalizer is left.
func (r *testRun) sweep(ctx context.Context, client *kube.Client, namespace string, whole bool) (emptied bool, err error) {
	contents, err := client.Contents(ctx, namespace)
	if err != nil {
		return false, fmt.Errorf("cannot look into the namespace %s: %w", namespace, err)
	}
	enough := func(live *unstructured.Unstructured) bool { return !whole && len(live.GetFinalizers()) == 0 }
	awaited := slices.DeleteFunc(slices.Clone(contents), func(o kube.Stored) bool { return enough(o.Unstructured) })
	if len(awaited) == 0 {
		return whole, nil
	}
	for _, object := range contents {
		_ = client.Delete(ctx, object, metav1.DeletePropagationBackground) // a refusal shows as the object staying
	}
	errs := make([]error, len(awaited))
	emptied = true
	var waits sync.WaitGroup
	for i, object := range awaited {
		if slices.Contains(r.held, object.GetUID()) {
			emptied = false // The test has failed for it already.
			continue
		}
		waits.Go(func() { errs[i] = client.AwaitDeletion(ctx, object, enough) })
	}
	waits.Wait()
	return emptied, errors.Join(errs...)
}

// release does for an empty namespace what its controller would, and leaves it
// to that controller on any failure.
func release(ctx context.Context, client *kube.Client, name string) {
	core := client.Typed.CoreV1()
	if core.Events(name).DeleteCollection(ctx, metav1.DeleteOptions{}, metav1.ListOptions{}) != nil {
		return
	}
	if live, err := core.Namespaces().Get(ctx, name, metav1.GetOptions{}); err == nil && live.DeletionTimestamp != nil {
		live.Spec.Finalizers = slices.DeleteFunc(live.Spec.Finalizers, func(f corev1.FinalizerName) bool { return f == corev1.FinalizerKubernetes })
		_, _ = core.Namespaces().Finalize(ctx, live, metav1.UpdateOptions{})
	}
}
