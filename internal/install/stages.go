package install

import (
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

const (
	kindNamespace  = "Namespace"
	kindCRD        = "CustomResourceDefinition.apiextensions.k8s.io"
	kindMutating   = "MutatingWebhookConfiguration.admissionregistration.k8s.io"
	kindValidating = "ValidatingWebhookConfiguration.admissionregistration.k8s.io"
	kindAPIService = "APIService.apiregistration.k8s.io"
	kindJob        = "Job.batch"
	kindPod        = "Pod"
)

// stages holds a component's objects in the order in which they are applied.
type stages struct {
	// definitions are namespaces and CRDs.
	definitions []Object
	// support is what workloads may need in order to start.
	support   []Object
	workloads []Object
	// extensions make the API server call the workloads.
	extensions []Object
	// dependents can be accepted only once the workloads answer.
	dependents []Object
}

func split(objects []Object, builtIn func(Object) bool) stages {
	var s stages
	for _, object := range objects {
		switch {
		case object.is(kindNamespace, kindCRD):
			s.definitions = append(s.definitions, object)
		case object.is(kindMutating, kindValidating, kindAPIService):
			s.extensions = append(s.extensions, object)
		case podTemplate(object) != nil:
			s.workloads = append(s.workloads, object)
		case builtIn(object) || object.group() == certManagerGroup || object.definedBy(objects) && !object.interceptedBy(objects):
			s.support = append(s.support, object)
		default:
			s.dependents = append(s.dependents, object)
		}
	}
	return s
}

func (o Object) definedBy(objects []Object) bool {
	return slices.ContainsFunc(objects, func(crd Object) bool {
		return crd.is(kindCRD) && crd.text("spec", "group") == o.group() && crd.text("spec", "names", "kind") == o.GetKind()
	})
}

func (o Object) interceptedBy(objects []Object) bool {
	for _, other := range objects {
		for _, hook := range webhooksOf(other) {
			if slices.Contains(hook.groups, o.group()) || slices.Contains(hook.groups, "*") {
				return true
			}
		}
	}
	return false
}

// podTemplate returns the metadata and spec of a workload's pods, in place, or
// nil for another kind.
func podTemplate(o Object) map[string]any {
	var path []string
	switch {
	case o.is(kindPod):
	case o.is("Deployment.apps", "StatefulSet.apps", "DaemonSet.apps", "ReplicaSet.apps", "ReplicationController", kindJob):
		path = []string{"spec", "template"}
	case o.is("CronJob.batch"):
		path = []string{"spec", "jobTemplate", "spec", "template"}
	default:
		return nil
	}
	value, _, _ := unstructured.NestedFieldNoCopy(o.Object, path...)
	template, _ := value.(map[string]any)
	return template
}

// items returns the mappings in the list at path.
func items(object map[string]any, path ...string) []map[string]any {
	value, _, _ := unstructured.NestedFieldNoCopy(object, path...)
	list, _ := value.([]any)
	var found []map[string]any
	for _, item := range list {
		if fields, ok := item.(map[string]any); ok {
			found = append(found, fields)
		}
	}
	return found
}
