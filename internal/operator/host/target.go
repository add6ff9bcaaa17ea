package host

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/kubectl/pkg/cmd/util/podcmd"

	"github.com/seatrial/seatrial/internal/api/imageset"
)

// MainContainer returns the one that has the program: the pod's default, one with a built image, "manager", or the first.
func MainContainer(pod corev1.PodTemplateSpec, built imageset.Set) corev1.Container {
	for _, matches := range []func(corev1.Container) bool{
		func(c corev1.Container) bool { return c.Name == pod.Annotations[podcmd.DefaultContainerAnnotationName] },
		func(c corev1.Container) bool { _, isBuilt := built.Running(c.Image); return isBuilt },
		func(c corev1.Container) bool { return c.Name == "manager" },
	} {
		if i := slices.IndexFunc(pod.Spec.Containers, matches); i >= 0 {
			return pod.Spec.Containers[i]
		}
	}
	if len(pod.Spec.Containers) == 0 {
		return corev1.Container{} // The API server refuses such a pod.
	}
	return pod.Spec.Containers[0]
}
