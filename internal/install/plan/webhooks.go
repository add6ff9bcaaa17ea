package plan

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"
	rbacvalidation "k8s.io/component-helpers/auth/rbac/validation"

	"github.com/seatrial/seatrial/internal/install/manifest"
)

// Serves reports whether the component has the Service of a webhook.
func (c Component) Serves(hook manifest.Webhook) bool {
	service := hook.Client.Service
	return service != nil && slices.Contains(c.provides(), serviceKey(service.Namespace, service.Name))
}

// conversionsFor returns the CRDs of another component that this one converts, with a CA from cert-manager.
// Any later step may bring another CA, so that cannot be awaited.
func (c Component) conversionsFor(other Component) []manifest.Object {
	if other.Patch {
		return nil
	}
	var crds []manifest.Object
	for _, crd := range other.AllObjects() {
		if crd.Is(manifest.CRD) && crd.AsksForCAInjection() && slices.ContainsFunc(crd.Webhooks(), c.Serves) {
			crds = append(crds, crd)
		}
	}
	return crds
}

// ConvertedBy returns copies of the CRDs whose conversion webhook a component serves, among the components that it waits for.
func (p Plan) ConvertedBy(server Component) []manifest.Object {
	var crds []manifest.Object
	for _, other := range p {
		if server.waitsFor(other.Name) {
			crds = append(crds, server.conversionsFor(other)...)
		}
	}
	return manifest.Copy(crds)
}

// ImagesBehind returns the images of the containers that a Service's target port leads to.
// In a pod where no container declares the port, all of them count.
func (p Plan) ImagesBehind(service *corev1.Service, target intstr.IntOrString) []string {
	selector := labels.SelectorFromSet(service.Spec.Selector)
	var images []string
	for _, component := range p {
		for _, owner := range component.AllObjects() {
			podLabels, _, _ := unstructured.NestedStringMap(owner.PodTemplate(), "metadata", "labels")
			if component.RefTo(owner).Namespace == service.Namespace && selector.Matches(labels.Set(podLabels)) {
				images = append(images, imagesOnPort(owner.PodSpec().Containers, target)...)
			}
		}
	}
	return images
}

func imagesOnPort(containers []corev1.Container, target intstr.IntOrString) []string {
	isTarget := func(port corev1.ContainerPort) bool {
		return target == intstr.FromInt32(port.ContainerPort) || target == intstr.FromString(port.Name)
	}
	var all, declaring []string
	for _, container := range containers {
		all = append(all, container.Image)
		if slices.ContainsFunc(container.Ports, isTarget) {
			declaring = append(declaring, container.Image)
		}
	}
	if len(declaring) == 0 {
		return all
	}
	return declaring
}

// MayWrite reports whether anything in the plan, other than cert-manager, could change a cluster-wide object.
func (p Plan) MayWrite(target manifest.Object) bool {
	resource, _ := meta.UnsafeGuessKindToResource(target.GroupVersionKind())
	needed := rbacv1.PolicyRule{
		APIGroups: []string{resource.Group}, Resources: []string{resource.Resource}, ResourceNames: []string{target.GetName()},
	}
	grants := func(object manifest.Object) bool { return grantsWrite(object, needed) }
	for _, component := range p {
		if component.Run != "" || component.Patch || component.NeedsClusterToRender() {
			return true
		}
		if component.Builtin == "" && slices.ContainsFunc(component.AllObjects(), grants) {
			return true
		}
	}
	return false
}

func grantsWrite(object manifest.Object, needed rbacv1.PolicyRule) bool {
	if object.Is(manifest.ClusterRoleBinding) {
		return object.Text("roleRef", "name") == "cluster-admin"
	}
	var role rbacv1.ClusterRole
	if !object.Is(manifest.ClusterRole) || runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &role) != nil {
		return false
	}
	for _, verb := range []string{"patch", "update"} {
		needed.Verbs = []string{verb}
		if covered, _ := rbacvalidation.Covers(role.Rules, []rbacv1.PolicyRule{needed}); covered {
			return true
		}
	}
	return false
}
