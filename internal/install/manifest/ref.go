package manifest

import (
	"cmp"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/seatrial/seatrial/internal/project/input"
)

// Ref names an object. Its JSON form is part of the install record's format.
type Ref struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Namespace  string `json:"namespace,omitempty"`
	Name       string `json:"name"`
	// UID tells the object from a later one of the same name. It is empty until the object exists.
	UID types.UID `json:"uid,omitempty"`
}

// NewRef returns a Ref with no UID.
func NewRef(apiVersion, kind, namespace, name string) Ref {
	return Ref{APIVersion: apiVersion, Kind: kind, Namespace: namespace, Name: name}
}

// NamespaceRef returns the Ref of a Namespace.
func NamespaceRef(name string) Ref { return NewRef("v1", Namespace, "", name) }

// NewNamespace returns a Namespace that has only its name.
func NewNamespace(name string, at input.Position) Object {
	namespace := NamespaceRef(name).Object()
	namespace.At = at
	return namespace
}

// IsStandardNamespace reports whether a namespace never needs creating.
func IsStandardNamespace(name string) bool {
	return name == "" || name == metav1.NamespaceDefault || name == metav1.NamespaceSystem
}

// Ref returns the object's Ref. Only a cluster knows which kinds are cluster-wide,
// so the Ref always has a namespace: the object's own, the given one, or "default".
func (o Object) Ref(defaultNamespace string) Ref {
	return NewRef(o.GetAPIVersion(), o.GetKind(), cmp.Or(o.GetNamespace(), defaultNamespace, metav1.NamespaceDefault), o.GetName())
}

// WithUID returns the Ref to one particular object of this name.
func (r Ref) WithUID(uid types.UID) Ref {
	r.UID = uid
	return r
}

// GroupVersionKind returns the kind of the object.
func (r Ref) GroupVersionKind() schema.GroupVersionKind {
	return schema.FromAPIVersionAndKind(r.APIVersion, r.Kind)
}

// Same reports whether two Refs name the same object. It ignores the version and the UID,
// and the namespace if either Ref is known to be cluster-wide.
func (r Ref) Same(other Ref) bool {
	sameNamespace := r.Namespace == other.Namespace || r.Namespace == "" || other.Namespace == ""
	return r.Name == other.Name && sameNamespace && r.GroupVersionKind().GroupKind() == other.GroupVersionKind().GroupKind()
}

// In reports whether one of refs is the Same.
func (r Ref) In(refs []Ref) bool { return slices.ContainsFunc(refs, r.Same) }

// Object returns an object that has only a kind, a namespace and a name.
func (r Ref) Object() Object {
	object := &unstructured.Unstructured{Object: map[string]any{"apiVersion": r.APIVersion, "kind": r.Kind}}
	object.SetNamespace(r.Namespace)
	object.SetName(r.Name)
	return Of(object)
}
