// Package manifest says what a Kubernetes object means for an install: its kind, its pods,
// its webhooks, and the stage at which it is applied. It needs no cluster.
package manifest

import (
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/seatrial/seatrial/internal/kube"
	"github.com/seatrial/seatrial/internal/project/input"
)

// CertManagerGroup is the API group of cert-manager's Certificates and Issuers.
const CertManagerGroup = "cert-manager.io"

// Kinds, in the form that Object.Is takes.
const (
	APIService            = "APIService.apiregistration.k8s.io"
	Certificate           = "Certificate." + CertManagerGroup
	ClusterRole           = "ClusterRole.rbac.authorization.k8s.io"
	ClusterRoleBinding    = "ClusterRoleBinding.rbac.authorization.k8s.io"
	CRD                   = "CustomResourceDefinition.apiextensions.k8s.io"
	CronJob               = "CronJob.batch"
	DaemonSet             = "DaemonSet.apps"
	Deployment            = "Deployment.apps"
	Job                   = "Job.batch"
	MutatingWebhooks      = "MutatingWebhookConfiguration.admissionregistration.k8s.io"
	Namespace             = "Namespace"
	Pod                   = "Pod"
	ReplicaSet            = "ReplicaSet.apps"
	ReplicationController = "ReplicationController"
	Service               = "Service"
	StatefulSet           = "StatefulSet.apps"
	ValidatingWebhooks    = "ValidatingWebhookConfiguration.admissionregistration.k8s.io"
)

// Object is a Kubernetes object and the place that it came from.
type Object struct {
	*unstructured.Unstructured
	At input.Position
	// Source is the object as it was written, if that is known.
	Source input.Node
	// Preexisting marks an object that the cluster already has, and that the project did not create.
	Preexisting bool
}

// Of wraps an object that has no place in a file, such as one that was read from a cluster.
func Of(object *unstructured.Unstructured) Object { return Object{Unstructured: object} }

// Wrap gives the same place to each of the objects.
func Wrap(objects []*unstructured.Unstructured, at input.Position) []Object {
	var wrapped []Object
	for _, object := range objects {
		wrapped = append(wrapped, Object{Unstructured: object, At: at})
	}
	return wrapped
}

// FromInput converts objects that were read from a user's file.
func FromInput(read []input.Object) []Object {
	var objects []Object
	for _, object := range read {
		objects = append(objects, Object{Unstructured: object.Unstructured, At: object.Node.Position(), Source: object.Node})
	}
	return objects
}

// Copy returns deep copies of the objects, with their places.
func Copy(objects []Object) []Object {
	copies := make([]Object, len(objects))
	for i, object := range objects {
		copies[i] = Object{Unstructured: object.DeepCopy(), At: object.At}
	}
	return copies
}

// String names the object for a message.
func (o Object) String() string { return kube.Describe(o.Unstructured) }

// Group returns the object's API group.
func (o Object) Group() string { return o.GroupVersionKind().Group }

// Is reports whether the object has one of the kinds, each written "Kind.group", or "Kind" for the core group.
func (o Object) Is(kinds ...string) bool {
	return slices.Contains(kinds, o.GroupVersionKind().GroupKind().String())
}

// IsBuiltIn reports whether client-go has the types of the object's group. It lacks those of CRDs and APIServices.
func (o Object) IsBuiltIn() bool { return scheme.Scheme.IsGroupRegistered(o.Group()) }

// Text returns the string at a path, or "".
func (o Object) Text(path ...string) string {
	text, _, _ := unstructured.NestedString(o.Object, path...)
	return text
}

// Number returns the number at a path, or 0.
func (o Object) Number(path ...string) int64 {
	switch value := Field(o.Object, path...).(type) {
	case int64:
		return value
	case float64:
		return int64(value)
	}
	return 0
}

// Field returns the value at a path without copying it, or nil.
func Field(fields map[string]any, path ...string) any {
	value, _, _ := unstructured.NestedFieldNoCopy(fields, path...)
	return value
}

// Items returns the mappings in the list at a path, without copying them.
func Items(fields map[string]any, path ...string) []map[string]any {
	list, _ := Field(fields, path...).([]any)
	var mappings []map[string]any
	for _, item := range list {
		if mapping, ok := item.(map[string]any); ok {
			mappings = append(mappings, mapping)
		}
	}
	return mappings
}
