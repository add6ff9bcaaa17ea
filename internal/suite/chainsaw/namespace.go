package chainsaw

import (
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/rand"

	"github.com/seatrial/seatrial/internal/kube"
)

// makeNamespace readies the test's namespace. One that was there already is
// left in place afterwards.
func (r *testRun) makeNamespace(ctx context.Context, s scope) error {
	ctx, cancel := context.WithTimeoutCause(ctx, s.timeouts.Cleanup.Duration+s.timeouts.Apply.Duration, errTimedOut)
	defer cancel()
	fresh := r.test.Namespace == ""
	if r.namespace = r.test.Namespace; fresh {
		r.namespace = "chainsaw-" + rand.String(8)
	}
	err := r.awaitNotTerminating(ctx)
	if err == nil {
		err = r.createNamespace(ctx, s, fresh)
	}
	if err == nil {
		err = r.target.Client.AwaitNamespace(ctx, r.namespace)
	}
	if err != nil {
		return fmt.Errorf("cannot make the namespace %s: %w", r.namespace, err)
	}
	return nil
}

func (r *testRun) awaitNotTerminating(ctx context.Context) error {
	if r.test.Namespace == "" {
		return nil
	}
	return r.target.Client.Until(ctx, kube.Query{Resource: namespaces, Name: r.namespace}, func(found []*unstructured.Unstructured) (bool, error) {
		return len(found) == 0 || found[0].GetDeletionTimestamp() == nil, nil
	})
}

func (r *testRun) createNamespace(ctx context.Context, s scope, fresh bool) error {
	object := &unstructured.Unstructured{Object: map[string]any{"apiVersion": "v1", "kind": "Namespace"}}
	object.SetName(r.namespace)
	created, err := r.target.Client.Dynamic.Resource(namespaces).Create(ctx, object, metav1.CreateOptions{})
	if apierrors.IsAlreadyExists(err) && !fresh {
		return nil
	}
	if err == nil && !s.skipDelete {
		// Kubernetes idles for 5 s before it empties a namespace, which only matters
		// on a cluster that others use.
		r.deleteLater(s, "namespace", r.test.At, namespaces, created, !r.target.Disposable && !r.test.FastNamespaceDeletion)
	}
	return err
}
