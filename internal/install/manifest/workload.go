package manifest

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/ptr"

	"github.com/seatrial/seatrial/internal/api/annotation"
)

// templateKinds have their pods at spec.template.
var templateKinds = []string{Deployment, StatefulSet, DaemonSet, ReplicaSet, ReplicationController, Job}

// PodTemplate returns the metadata and spec of a workload's pods without copying them, or nil for another kind.
func (o Object) PodTemplate() map[string]any {
	var template any
	switch {
	case o.Is(Pod):
		template = o.Object
	case o.Is(templateKinds...):
		template = Field(o.Object, "spec", "template")
	case o.Is(CronJob):
		template = Field(o.Object, "spec", "jobTemplate", "spec", "template")
	}
	fields, _ := template.(map[string]any)
	return fields
}

// HasPods reports whether the object is a Pod, or has a template for pods.
func (o Object) HasPods() bool { return o.PodTemplate() != nil }

// PodSpec returns the spec of a workload's pods.
func (o Object) PodSpec() corev1.PodSpec {
	var spec corev1.PodSpec
	fields, _ := o.PodTemplate()["spec"].(map[string]any)
	// The API server refuses a spec that does not convert, with a better message.
	_ = runtime.DefaultUnstructuredConverter.FromUnstructured(fields, &spec)
	return spec
}

// PodAnnotations returns those of a workload's pods.
func (o Object) PodAnnotations() map[string]string {
	return (&unstructured.Unstructured{Object: o.PodTemplate()}).GetAnnotations()
}

// Containers returns a workload's init containers and containers, without copying them.
func (o Object) Containers() []map[string]any {
	template := o.PodTemplate()
	return slices.Concat(Items(template, "spec", "initContainers"), Items(template, "spec", "containers"))
}

// Revision returns the annotation.Revision of a workload's pods, or "".
func (o Object) Revision() string {
	revision, _, _ := unstructured.NestedString(o.PodTemplate(), "metadata", "annotations", annotation.Revision)
	return revision
}

// Mount is a Secret or ConfigMap that a pod has in a volume.
type Mount struct {
	Ref
	Optional bool
}

// Mounts returns the Secrets and ConfigMaps in the volumes of a workload's pods.
func (o Object) Mounts(defaultNamespace string) []Mount {
	namespace := o.Ref(defaultNamespace).Namespace
	var mounts []Mount
	add := func(kind, name string, optional *bool) {
		mounts = append(mounts, Mount{Ref: NewRef("v1", kind, namespace, name), Optional: ptr.Deref(optional, false)})
	}
	for _, volume := range o.PodSpec().Volumes {
		if source := volume.Secret; source != nil {
			add("Secret", source.SecretName, source.Optional)
		}
		if source := volume.ConfigMap; source != nil {
			add("ConfigMap", source.Name, source.Optional)
		}
		for _, projection := range ptr.Deref(volume.Projected, corev1.ProjectedVolumeSource{}).Sources {
			if source := projection.Secret; source != nil {
				add("Secret", source.Name, source.Optional)
			}
			if source := projection.ConfigMap; source != nil {
				add("ConfigMap", source.Name, source.Optional)
			}
		}
	}
	return mounts
}
