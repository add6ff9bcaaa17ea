package check

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/seatrial/seatrial/internal/api/annotation"
	"github.com/seatrial/seatrial/internal/kube"
)

var allPods = kube.Query{Resource: corev1.SchemeGroupVersion.WithResource("pods")}

// IsComponent reports whether a pod is a component's. Where a suite installs the operator itself, its image tells.
func (r *Run) IsComponent(pod *corev1.Pod) bool {
	isLoaded := func(container corev1.Container) bool { return r.IsLoaded != nil && r.IsLoaded(container.Image) }
	return pod.Annotations[annotation.Revision] != "" || slices.ContainsFunc(pod.Spec.Containers, isLoaded)
}

// WatchComponentPods calls done with the components' pods, at first and after each change, until
// it returns true or ctx ends. It returns an error at once if pods may not be listed.
func (r *Run) WatchComponentPods(ctx context.Context, done func([]*corev1.Pod) bool) error {
	return r.Client.Until(ctx, allPods, func(found []*unstructured.Unstructured) (bool, error) {
		var pods []*corev1.Pod
		for _, object := range found {
			if object.GetAnnotations()[annotation.Revision] == "" && r.IsLoaded == nil {
				continue
			}
			var pod corev1.Pod
			if err := runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &pod); err != nil {
				return false, err
			}
			if r.IsComponent(&pod) {
				pods = append(pods, &pod)
			}
		}
		return done(pods), nil
	})
}
