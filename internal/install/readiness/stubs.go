package readiness

import (
	"context"
	"slices"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/seatrial/seatrial/internal/install/manifest"
)

const defaultServicePort = 443

// apiServiceBackend returns nil for an APIService that the API server serves itself.
func apiServiceBackend(object manifest.Object) *admissionv1.ServiceReference {
	backend := &admissionv1.ServiceReference{
		Namespace: object.Text("spec", "service", "namespace"),
		Name:      object.Text("spec", "service", "name"),
	}
	if backend.Name == "" {
		return nil
	}
	if port := object.Number("spec", "service", "port"); port != 0 {
		backend.Port = new(int32(port))
	}
	return backend
}

// isStub reports whether a Service's port leads only to containers of the plan that run nothing.
func (w *Waiter) isStub(ctx context.Context, backend *admissionv1.ServiceReference) bool {
	if len(w.Stubs) == 0 || backend == nil {
		return false
	}
	service, err := w.Scope.Client.Typed.CoreV1().Services(backend.Namespace).Get(ctx, backend.Name, metav1.GetOptions{})
	if err != nil || len(service.Spec.Selector) == 0 {
		return false
	}
	wanted := ptr.Deref(backend.Port, defaultServicePort)
	port := slices.IndexFunc(service.Spec.Ports, func(p corev1.ServicePort) bool { return p.Port == wanted })
	if port < 0 {
		return false
	}
	images := w.Plan.ImagesBehind(service, service.Spec.Ports[port].TargetPort)
	return len(images) > 0 && !slices.ContainsFunc(images, func(name string) bool { return !w.Stubs.Has(name) })
}
