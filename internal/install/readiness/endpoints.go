package readiness

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/kubectl/pkg/util/podutils"
	"k8s.io/utils/ptr"

	"github.com/seatrial/seatrial/internal/install/manifest"
	"github.com/seatrial/seatrial/internal/install/progress"
	"github.com/seatrial/seatrial/internal/kube"
)

const endpointSliceController = "endpointslice-controller.k8s.io"

// awaitEndpoints returns once a Service leads to its ready pods, and to no others.
func (w *Waiter) awaitEndpoints(ctx context.Context, service manifest.Object) error {
	selector, _, _ := unstructured.NestedStringMap(service.Object, "spec", "selector")
	if !service.Is(manifest.Service) || len(selector) == 0 || service.Text("spec", "type") == string(corev1.ServiceTypeExternalName) {
		return nil
	}
	_, query, err := w.Scope.Resolve(ctx, service)
	if err != nil {
		return err
	}
	const state = "its endpoints lag behind its pods"
	client := w.Scope.Client.Typed
	err = kube.Poll(ctx, func() (bool, error) {
		pods, err := client.CoreV1().Pods(query.Namespace).List(ctx, metav1.ListOptions{LabelSelector: labels.Set(selector).String()})
		if err != nil {
			return false, err
		}
		ofService := metav1.ListOptions{LabelSelector: discoveryv1.LabelServiceName + "=" + query.Name}
		endpoints, err := client.DiscoveryV1().EndpointSlices(query.Namespace).List(ctx, ofService)
		if err != nil {
			return false, err
		}
		w.Scope.Progress.WaitingFor("%s: %s", service, state)
		return endpointsMatch(endpoints.Items, pods.Items), nil
	})
	if ignoreForbidden(err) != nil {
		return &progress.NotReadyError{Object: service, State: state, Cause: err}
	}
	return nil
}

// endpointsMatch reports whether every ready pod is a serving endpoint, and no endpoint is a pod that has gone.
func endpointsMatch(endpointSlices []discoveryv1.EndpointSlice, pods []corev1.Pod) bool {
	serving := map[types.UID]bool{}
	for _, slice := range endpointSlices {
		for _, endpoint := range slice.Endpoints {
			if endpoint.TargetRef != nil && slice.Labels[discoveryv1.LabelManagedBy] == endpointSliceController {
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
