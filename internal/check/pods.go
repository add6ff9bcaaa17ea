package check

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/seatrial/seatrial/internal/api/annotation"
	"github.com/seatrial/seatrial/internal/kube"
)

var allPods = kube.Query{Resource: corev1.SchemeGroupVersion.WithResource("pods")}

// WatchComponentPods calls done with the components' pods, at first and after each change, until
// it returns true or ctx ends. It returns an error at once if pods may not be listed.
func (r *Run) WatchComponentPods(ctx context.Context, done func([]*corev1.Pod) bool) error {
	return r.Client.Until(ctx, allPods, func(found []*unstructured.Unstructured) (bool, error) {
		var pods []*corev1.Pod
		for _, object := range found {
			if object.GetAnnotations()[annotation.Revision] == "" {
				continue
			}
			var pod corev1.Pod
			if err := runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &pod); err != nil {
				return false, err
			}
			pods = append(pods, &pod)
		}
		return done(pods), nil
	})
}
