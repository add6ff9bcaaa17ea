package scaffold

import (
	"cmp"
	"regexp"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/seatrial/seatrial/internal/install/helm"
	"github.com/seatrial/seatrial/internal/install/manifest"
	"github.com/seatrial/seatrial/internal/install/plan"
	"github.com/seatrial/seatrial/internal/project/input"
)

const (
	crdGroup         = "apiextensions.k8s.io"
	apiServiceGroup  = "apiregistration.k8s.io"
	certManagerGroup = "cert-manager.io"
	monitoringGroup  = "monitoring.coreos.com"
)

var crdLine = regexp.MustCompile(`kind"?: *"?CustomResourceDefinition\b`)

type object struct {
	*unstructured.Unstructured
	at input.Position
	// defaultNamespace is its component's namespace, which applies if the object names none.
	defaultNamespace string
}

type objects []object

func (r *repository) readObjects(file string) (objects, error) { return readObjects(r.abs(file)) }

func objectOf(kind schema.GroupVersionKind) object {
	o := object{Unstructured: &unstructured.Unstructured{}}
	o.SetGroupVersionKind(kind)
	return o
}

func readObjects(file string) (objects, error) {
	var all objects
	found, err := input.ReadObjects(file)
	for _, o := range found {
		all = append(all, object{Unstructured: o.Unstructured, at: o.Node.Position()})
	}
	return all, err
}

func (o object) group() string { return o.GroupVersionKind().Group }

func (o object) namespace() string { return cmp.Or(o.GetNamespace(), o.defaultNamespace, "default") }

// definedGroup is the group of the kind that a CRD defines.
func (o object) definedGroup() string { return lookUp[string](o.Object, "spec", "group") }

func (o object) isBuiltIn() bool { return isBuiltInGroup(o.group()) }

func isBuiltInGroup(group string) bool {
	return scheme.Scheme.IsGroupRegistered(group) || group == crdGroup || group == apiServiceGroup
}

func (o object) sameAs(other object) bool {
	return o.group() == other.group() && o.GetKind() == other.GetKind() && o.GetName() == other.GetName()
}

// lookUp returns the zero value for a field that is absent, or of another type.
func lookUp[T any](fields any, path ...string) T {
	for _, key := range path {
		mapping, _ := fields.(map[string]any)
		fields = mapping[key]
	}
	value, _ := fields.(T)
	return value
}

func count[T any](items []T, counts func(T) bool) int {
	n := 0
	for _, item := range items {
		if counts(item) {
			n++
		}
	}
	return n
}

func (all objects) where(keep func(object) bool) objects {
	return slices.DeleteFunc(slices.Clone(all), func(o object) bool { return !keep(o) })
}

// include reports whether each of the others is among them.
func (all objects) include(others objects) bool {
	return !slices.ContainsFunc(others, func(o object) bool { return !slices.ContainsFunc(all, o.sameAs) })
}

func (all objects) crds() objects {
	return all.where(func(o object) bool { return o.group() == crdGroup })
}

// crdOf returns the CRD of a resource's kind.
func (all objects) crdOf(resource object) (object, bool) {
	for _, crd := range all.crds() {
		if crd.definedGroup() == resource.group() && lookUp[string](crd.Object, "spec", "names", "kind") == resource.GetKind() {
			return crd, true
		}
	}
	return object{}, false
}

// running returns the workloads that keep pods running.
func (all objects) running() objects {
	return all.where(func(o object) bool {
		return slices.Contains([]string{"Deployment", "StatefulSet", "DaemonSet"}, o.GetKind()) && o.isBuiltIn() &&
			lookUp[any](o.Object, "spec", "replicas") != int64(0) && !helm.IsHook(o.Unstructured)
	})
}

func (all objects) unknown() objects {
	return all.where(func(o object) bool {
		_, defined := all.crdOf(o)
		return !defined && !o.isBuiltIn() && o.group() != certManagerGroup
	})
}

func (all objects) defineGroup(group string) bool {
	return slices.ContainsFunc(all.crds(), func(crd object) bool { return crd.definedGroup() == group })
}

// isMonitor is true of what tells Prometheus about the operator. Its other kinds may be samples.
func (o object) isMonitor() bool {
	return o.group() == monitoringGroup && slices.Contains([]string{"ServiceMonitor", "PodMonitor", "PrometheusRule"}, o.GetKind())
}

func (all objects) needCertManager() bool {
	var together plan.Component
	for _, o := range all {
		together.Objects = append(together.Objects, manifest.Of(o.Unstructured))
	}
	return plan.Plan{together}.RequireCertManager() != nil
}

func (r *repository) warnOfUnknownKinds(installed objects) {
	for _, o := range installed.unknown().where(func(o object) bool { return !r.hasBuiltInCRD(o.GroupVersionKind()) }) {
		r.warn(o.at, "nothing defines the kind %s of %s; unless the operator does, add a component with its CRD", o.GetKind(), o.group())
	}
	for _, o := range installed.where(object.isBuiltIn) {
		if o.GetAPIVersion() == crdGroup+"/v1beta1" || o.GetAPIVersion() == "admissionregistration.k8s.io/v1beta1" {
			r.warn(o.at, "Kubernetes no longer serves a %s of %s; move it to v1", o.GetKind(), o.GetAPIVersion())
		}
	}
}
