package injector

import (
	"context"
	"strings"

	extensionsserver "k8s.io/apiextensions-apiserver/pkg/apiserver"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
	aggregatorscheme "k8s.io/kube-aggregator/pkg/apiserver/scheme"
	"k8s.io/kubernetes/pkg/api/legacyscheme"

	"github.com/seatrial/seatrial/internal/api/faults"
)

// fieldsOf returns a copy of an object as clients see it. It is nil for no object, and for one that only the server knows.
// A built-in object is given in its group's preferred version, since the one that is stored need not be served.
func fieldsOf(object runtime.Object, group string) map[string]any {
	if object == nil {
		return nil
	}
	if custom, isCustom := object.DeepCopyObject().(*unstructured.Unstructured); isCustom {
		custom.SetManagedFields(nil)
		return custom.Object
	}
	for _, scheme := range []*runtime.Scheme{legacyscheme.Scheme, extensionsserver.Scheme, aggregatorscheme.Scheme} {
		for _, version := range scheme.PrioritizedVersionsForGroup(group) {
			versioned, err := scheme.ConvertToVersion(object, version)
			if err != nil {
				continue
			}
			fields, _ := runtime.DefaultUnstructuredConverter.ToUnstructured(versioned) // It fails only for types that cannot be served.
			unstructured.RemoveNestedField(fields, "metadata", "managedFields")
			return fields
		}
	}
	return nil
}

// isLeaderLock reports whether an object does a Lease's job, as ConfigMaps and Endpoints do for older operators.
func isLeaderLock(object runtime.Object) bool {
	metadata, err := meta.Accessor(object)
	if err != nil {
		return false
	}
	owners := metadata.GetOwnerReferences()
	isForLife := strings.HasSuffix(metadata.GetName(), "-lock") && len(owners) == 1 && owners[0].Kind == "Pod"
	return isForLife || metadata.GetAnnotations()[resourcelock.LeaderElectionRecordAnnotationKey] != ""
}

// Admission returns next, after a step that notes what a user creates. Replaying the
// stored object would repeat its allocated addresses, and mutate it a second time.
func (*Injector) Admission(next admission.Interface) admission.Interface {
	return admission.NewChainHandler(submissions{admission.NewHandler(admission.Create)}, next)
}

type submissions struct{ *admission.Handler }

func (submissions) Admit(ctx context.Context, attributes admission.Attributes, _ admission.ObjectInterfaces) error {
	if r := requestOf(ctx); r != nil && r.traced && r.actor == faults.User {
		r.submitted = fieldsOf(attributes.GetObject(), attributes.GetKind().Group)
	}
	return nil
}
