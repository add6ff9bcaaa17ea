package install

import (
	"context"
	"slices"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"
)

const defaultServicePort = 443

// apiServiceBackend returns nil for an APIService that the API server serves itself.
func apiServiceBackend(object Object) *admissionv1.ServiceReference {
	backend := &admissionv1.ServiceReference{
		Namespace: object.text("spec", "service", "namespace"),
		Name:      object.text("spec", "service", "name"),
	}
	if backend.Name == "" {
		return nil
	}
	if port := object.number("spec", "service", "port"); port != 0 {
		backend.Port = new(int32(port))
	}
	return backend
}

// isStub reports whether a Service's port leads only to containers of the plan that run nothing.
func (r *rollout) isStub(ctx context.Context, backend *admissionv1.ServiceReference) bool {
	if len(r.Stubs) == 0 || backend == nil {
		return false
	}
	service, err := r.Client.Typed.CoreV1().Services(backend.Namespace).Get(ctx, backend.Name, metav1.GetOptions{})
	if err != nil || len(service.Spec.Selector) == 0 {
		return false
	}
	wanted := ptr.Deref(backend.Port, defaultServicePort)
	port := slices.IndexFunc(service.Spec.Ports, func(p corev1.ServicePort) bool { return p.Port == wanted })
	if port < 0 {
		return false
	}
	images := r.plan.imagesBehind(service, service.Spec.Ports[port].TargetPort)
	return len(images) > 0 && !slices.ContainsFunc(images, func(image string) bool { return !r.Stubs.Has(image) })
}

// imagesBehind returns those of the containers that declare a Service's target port or, in a pod where none does, of all.
func (p Plan) imagesBehind(service *corev1.Service, target intstr.IntOrString) []string {
	selector := labels.SelectorFromSet(service.Spec.Selector)
	isTarget := func(port corev1.ContainerPort) bool {
		return target == intstr.FromInt32(port.ContainerPort) || target == intstr.FromString(port.Name)
	}
	var images []string
	for _, component := range p {
		for _, owner := range component.all() {
			podLabels, _, _ := unstructured.NestedStringMap(podTemplate(owner), "metadata", "labels")
			if component.refTo(owner).Namespace != service.Namespace || !selector.Matches(labels.Set(podLabels)) {
				continue
			}
			all := podSpec(owner).Containers
			declared := slices.ContainsFunc(all, func(c corev1.Container) bool { return slices.ContainsFunc(c.Ports, isTarget) })
			for _, container := range all {
				if !declared || slices.ContainsFunc(container.Ports, isTarget) {
					images = append(images, container.Image)
				}
			}
		}
	}
	return images
}
