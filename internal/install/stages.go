package install

import (
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/kubernetes/scheme"
)

const (
	kindNamespace  = "Namespace"
	kindCRD        = "CustomResourceDefinition.apiextensions.k8s.io"
	kindMutating   = "MutatingWebhookConfiguration.admissionregistration.k8s.io"
	kindValidating = "ValidatingWebhookConfiguration.admissionregistration.k8s.io"
	kindAPIService = "APIService.apiregistration.k8s.io"
	kindJob        = "Job.batch"
	kindPod        = "Pod"

	kindDeployment  = "Deployment.apps"
	kindStatefulSet = "StatefulSet.apps"
	kindDaemonSet   = "DaemonSet.apps"
	kindCertificate = "Certificate." + certManagerGroup
)

// workloadKinds have their pods at spec.template.
var workloadKinds = []string{kindDeployment, kindStatefulSet, kindDaemonSet, "ReplicaSet.apps", "ReplicationController", kindJob}

// stage is when an object is applied.
type stage int

const (
	// definition is for namespaces and CRDs.
	definition stage = iota
	// support is what workloads may need in order to start.
	support
	workload
	// extension makes the API server call the workloads.
	extension
	// dependent can be accepted only once the workloads answer.
	dependent
)

// stages holds a component's objects by their stage.
type stages map[stage][]Object

func split(objects []Object) stages {
	s := stages{}
	for _, object := range objects {
		at := stageOf(object, objects)
		s[at] = append(s[at], object)
	}
	return s
}

func stageOf(object Object, all []Object) stage {
	switch {
	case object.is(kindNamespace, kindCRD):
		return definition
	case object.is(kindMutating, kindValidating, kindAPIService):
		return extension
	case podTemplate(object) != nil || object.is(workloadKinds...):
		return workload
	case isBuiltIn(object) || object.group() == certManagerGroup || object.definedBy(all) && !object.interceptedBy(all):
		return support
	}
	return dependent
}

func isBuiltIn(o Object) bool { return scheme.Scheme.IsGroupRegistered(o.group()) }

func (o Object) definedBy(objects []Object) bool {
	return slices.ContainsFunc(objects, func(crd Object) bool {
		return crd.is(kindCRD) && crd.text("spec", "group") == o.group() && crd.text("spec", "names", "kind") == o.GetKind()
	})
}

func (o Object) interceptedBy(objects []Object) bool {
	for _, other := range objects {
		for _, hook := range webhooksOf(other) {
			if hook.intercepts(o) {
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
	case o.is(workloadKinds...):
		path = []string{"spec", "template"}
	case o.is("CronJob.batch"):
		path = []string{"spec", "jobTemplate", "spec", "template"}
	default:
		return nil
	}
	template, _ := nestedValue(o.Object, path...).(map[string]any)
	return template
}

func containers(o Object) []map[string]any {
	return slices.Concat(items(podTemplate(o), "spec", "initContainers"), items(podTemplate(o), "spec", "containers"))
}

// items returns the mappings in the list at path.
func items(object map[string]any, path ...string) []map[string]any {
	list, _ := nestedValue(object, path...).([]any)
	var found []map[string]any
	for _, item := range list {
		if fields, ok := item.(map[string]any); ok {
			found = append(found, fields)
		}
	}
	return found
}

func nestedValue(object map[string]any, path ...string) any {
	value, _, _ := unstructured.NestedFieldNoCopy(object, path...)
	return value
}
