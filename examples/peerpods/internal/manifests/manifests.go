// Package manifests describes the objects that the operator keeps for a PeerPodConfig. It calls no cluster.
package manifests

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
)

// The label on all that the operator makes. Cluster-scoped objects cannot have a namespaced
// owner, so on them it is the only mark.
const (
	ManagedByLabel = "app.kubernetes.io/managed-by"
	Operator       = "peerpodconfig-operator"
)

// managed returns the object in the one form that also suits cert-manager's kinds, with the operator's label.
func managed(object any) *unstructured.Unstructured {
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(object)
	utilruntime.Must(err)
	delete(fields, "status")
	utilruntime.Must(unstructured.SetNestedField(fields, Operator, "metadata", "labels", ManagedByLabel))
	return &unstructured.Unstructured{Object: fields}
}
