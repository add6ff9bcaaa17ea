package controlplane

import (
	"cmp"
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/seatrial/seatrial/internal/kube"
)

// create makes an object on an API server that may still be starting.
func create[T any](ctx context.Context, call func(context.Context, T, metav1.CreateOptions) (T, error), object T) error {
	return kube.Poll(ctx, func() (bool, error) {
		_, err := call(ctx, object, metav1.CreateOptions{})
		switch {
		case err == nil, apierrors.IsAlreadyExists(err):
			return true, nil
		case kube.Transient(err), apierrors.IsNotFound(err), apierrors.IsForbidden(err):
			return false, nil
		}
		return false, err
	})
}

func (c *cluster) awaitAPIServer(ctx context.Context) error {
	return kube.PollEvery(ctx, kube.ShortPause, func() (bool, error) {
		return c.client.Typed.Discovery().RESTClient().Get().AbsPath("/readyz").MaxRetries(0).Do(ctx).Error() == nil, nil
	})
}

// awaitPodsAccepted returns once a pod in the default namespace would be
// admitted and scheduled, and could reach the API server.
func (c *cluster) awaitPodsAccepted(ctx context.Context) error {
	api := kube.Query{Resource: discoveryv1.SchemeGroupVersion.WithResource("endpointslices"), Namespace: metav1.NamespaceDefault, Name: "kubernetes"}
	if err := cmp.Or(c.client.AwaitNamespace(ctx, metav1.NamespaceDefault), c.client.AwaitExistence(ctx, api)); err != nil {
		return err
	}
	nodes := kube.Query{Resource: corev1.SchemeGroupVersion.WithResource("nodes")}
	return c.client.Until(ctx, nodes, func(nodes []*unstructured.Unstructured) (bool, error) {
		// A Node is admitted with a taint, which goes when it is ready.
		return !slices.ContainsFunc(nodes, func(node *unstructured.Unstructured) bool {
			taints, _, _ := unstructured.NestedSlice(node.Object, "spec", "taints")
			starting := slices.ContainsFunc(taints, func(taint any) bool { return taint.(map[string]any)["key"] == corev1.TaintNodeNotReady })
			return starting || kube.Condition(node, "Ready").Status != metav1.ConditionTrue
		}), nil
	})
}
