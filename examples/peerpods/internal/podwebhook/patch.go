package podwebhook

import (
	"fmt"
	"maps"
	"slices"
	"strconv"

	"gomodules.xyz/jsonpatch/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/seatrial/seatrial/examples/peerpods/internal/podvm"
)

// set names the one field to write. A patch made by comparing the request with a re-encoded
// pod would instead remove every field that is newer than this program's API types.
func set(path string, value any) jsonpatch.Operation {
	return jsonpatch.NewOperation("add", path, value)
}

func (m Mutator) patchAnnotations(pod *corev1.Pod) []jsonpatch.Operation {
	// On a second pass the pod's own resources are gone. What other admission steps have
	// added since, such as a sidecar, must not shrink the VM to its size.
	secondPass := slices.ContainsFunc(pod.Spec.Containers, m.holdsSlot)

	annotations := map[string]string{}
	maps.Copy(annotations, pod.Annotations)
	for key, value := range podvm.Size(&pod.Spec) {
		if !secondPass || !exceeds(annotations[key], value) {
			annotations[key] = value
		}
	}
	if maps.Equal(annotations, pod.Annotations) {
		return nil
	}
	return []jsonpatch.Operation{set("/metadata/annotations", annotations)}
}

func (m Mutator) holdsSlot(container corev1.Container) bool {
	_, found := container.Resources.Limits[m.SlotResource]
	return found
}

// exceeds reports whether a and b are both numbers and a is the greater.
func exceeds(a, b string) bool {
	x, errA := strconv.ParseUint(a, 10, 64)
	y, errB := strconv.ParseUint(b, 10, 64)
	return errA == nil && errB == nil && x > y
}

func (m Mutator) patchResources(pod *corev1.PodSpec) []jsonpatch.Operation {
	slot := corev1.ResourceList{m.SlotResource: resource.MustParse("1")}
	return slices.Concat(
		replaceResources("containers", pod.Containers, corev1.ResourceRequirements{Requests: slot, Limits: slot}),
		replaceResources("initContainers", pod.InitContainers, corev1.ResourceRequirements{}),
	)
}

// replaceResources gives first to the first container, and nothing to the others.
func replaceResources(field string, containers []corev1.Container, first corev1.ResourceRequirements) []jsonpatch.Operation {
	var patch []jsonpatch.Operation
	want := first
	for i, container := range containers {
		if !equality.Semantic.DeepEqual(container.Resources, want) {
			patch = append(patch, set(fmt.Sprintf("/spec/%s/%d/resources", field, i), want))
		}
		want = corev1.ResourceRequirements{}
	}
	return patch
}
