package install

import (
	"cmp"
	"context"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/kubectl/pkg/util/podutils"
	"k8s.io/utils/ptr"

	"github.com/seatrial/seatrial/internal/kube"
)

// awaitEndpoints returns once a Service leads to its ready pods, and to no others.
func (r *rollout) awaitEndpoints(ctx context.Context, service Object) error {
	selector, _, _ := unstructured.NestedStringMap(service.Object, "spec", "selector")
	if !service.is("Service") || len(selector) == 0 || service.text("spec", "type") == string(corev1.ServiceTypeExternalName) {
		return nil
	}
	_, query, err := r.locate(ctx, service)
	if err != nil {
		return err
	}
	const state = "its endpoints lag behind its pods"
	err = kube.Poll(ctx, func() (bool, error) {
		pods, podsErr := r.Client.Typed.CoreV1().Pods(query.Namespace).List(ctx, metav1.ListOptions{LabelSelector: labels.Set(selector).String()})
		lists, err := r.Client.Typed.DiscoveryV1().EndpointSlices(query.Namespace).List(ctx, metav1.ListOptions{LabelSelector: discoveryv1.LabelServiceName + "=" + query.Name})
		if err := cmp.Or(podsErr, err); err != nil {
			return false, err
		}
		r.waitingFor("%s: %s", service, state)
		return leadTo(lists.Items, pods.Items), nil
	})
	if err != nil && !apierrors.IsForbidden(err) {
		return &notReady{object: service, state: state, cause: err}
	}
	return nil
}

func leadTo(lists []discoveryv1.EndpointSlice, pods []corev1.Pod) bool {
	serving := map[types.UID]bool{}
	for _, list := range lists {
		for _, endpoint := range list.Endpoints {
			if endpoint.TargetRef != nil && list.Labels[discoveryv1.LabelManagedBy] == "endpointslice-controller.k8s.io" {
				serving[endpoint.TargetRef.UID] = ptr.Deref(endpoint.Conditions.Serving, true)
			}
		}
	}
	for _, pod := range pods {
		if podutils.IsPodReady(&pod) && pod.DeletionTimestamp == nil && !serving[pod.UID] {
			return false
		}
		delete(serving, pod.UID)
	}
	return len(serving) == 0
}
