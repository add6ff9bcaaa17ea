// Package workload has what a user does to a cluster, as steps that can be replayed. They
// come from the writes of the project's tests and from its samples.
package workload

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/seatrial/seatrial/internal/api/faults"
)

// Workload is one test's or one sample's steps.
type Workload struct {
	Name string
	// Profile is that of the test's suite.
	Profile string
	Steps   Steps
}

// Action is what a Step does.
type Action string

// Restart kills the operator, and has no object.
const (
	Create  Action = "create"
	Update  Action = "update"
	Delete  Action = "delete"
	Restart Action = "restart"
)

// View is a moment of which a restarted operator is shown its old view.
type View string

// They are just before and just after a step's write.
const (
	Before View = "before"
	After  View = "after"
)

// Ref names an object.
type Ref struct {
	APIVersion string `json:"apiVersion,omitempty"`
	Kind       string `json:"kind,omitempty"`
	Namespace  string `json:"namespace,omitempty"`
	Name       string `json:"name,omitempty"`
}

// RefOf names an object that is given by its fields.
func RefOf(fields map[string]any) Ref {
	object := unstructured.Unstructured{Object: fields}
	return Ref{APIVersion: object.GetAPIVersion(), Kind: object.GetKind(), Namespace: object.GetNamespace(), Name: object.GetName()}
}

// String is the same in each version of an object.
func (r Ref) String() string { return strings.TrimSpace(r.Kind + " " + path.Join(r.Namespace, r.Name)) }

// GroupVersionKind returns the object's.
func (r Ref) GroupVersionKind() schema.GroupVersionKind {
	return schema.FromAPIVersionAndKind(r.APIVersion, r.Kind)
}

// IsNamespace reports whether the object is a Namespace.
func (r Ref) IsNamespace() bool { return r.APIVersion == "v1" && r.Kind == "Namespace" }

// IsCustom reports whether a CRD defines the object's kind.
func (r Ref) IsCustom() bool {
	group := r.GroupVersionKind().Group
	return group != "" && !scheme.Scheme.IsGroupRegistered(group) && group != "apiextensions.k8s.io" && group != "apiregistration.k8s.io"
}

// Step is one write, and what a trial does about it.
type Step struct {
	Action Action `json:"action"`
	Ref
	// Subresource is "status" or empty.
	Subresource string `json:"subresource,omitempty"`
	// Fields are those of a new object but for its Ref, or an update's merge patch. They are never changed in place.
	Fields map[string]any `json:"fields,omitempty"`

	// Fault is armed just before the write.
	Fault *faults.Fault `json:"fault,omitempty"`
	// Rushed says that the next step does not wait for the operator to settle, and that the fault goes on.
	Rushed bool `json:"rushed,omitempty"`
	// View marks the moment that a later fault of the type OldView shows.
	View View `json:"view,omitempty"`
	// Drift marks a change to an object of the operator's, which it should undo.
	Drift bool `json:"drift,omitempty"`
	// Fold marks an update that is compared with creating the object as it is afterwards.
	Fold bool `json:"fold,omitempty"`
}

// IsPerturbed reports whether the step's control differs from it.
func (s Step) IsPerturbed() bool {
	return s.Fault != nil || s.Rushed || s.Drift || s.Fold || s.Action == Restart
}

// Object returns a copy of the object that the step creates.
func (s Step) Object() *unstructured.Unstructured {
	object := &unstructured.Unstructured{Object: map[string]any{}}
	if s.Fields != nil {
		object.Object = runtime.DeepCopyJSON(s.Fields)
	}
	object.SetAPIVersion(s.APIVersion)
	object.SetKind(s.Kind)
	object.SetNamespace(s.Namespace)
	object.SetName(s.Name)
	return object
}

// Steps are played in order, each until the operator has settled.
type Steps []Step

// With returns a copy that has more steps at its end.
func (s Steps) With(more ...Step) Steps { return slices.Concat(s, more) }

// Control returns the steps without any perturbation. They should lead to the same state.
func (s Steps) Control() Steps {
	var control Steps
	for _, step := range s {
		if step.Drift || step.Action == Restart {
			continue
		}
		if created := control.CreationOf(step.Ref); step.Fold && created >= 0 {
			control[created].Fields = Patched(control[created].Fields, step.Fields)
			continue
		}
		control = append(control, Step{Action: step.Action, Ref: step.Ref, Subresource: step.Subresource, Fields: step.Fields})
	}
	return control
}

// CreationOf returns the index of the step that has created an object which still exists, or -1.
func (s Steps) CreationOf(object Ref) int {
	for i, step := range slices.Backward(s) {
		switch {
		case step.Action == Delete && step.IsNamespace() && step.Name == object.Namespace:
			return -1
		case step.String() != object.String():
		case step.Action == Create:
			return i
		case step.Action == Delete:
			return -1
		}
	}
	return -1
}

// FieldsOf returns an object as the steps have left it, apart from its status. It is nil unless they have created it.
func (s Steps) FieldsOf(object Ref) map[string]any {
	created := s.CreationOf(object)
	if created < 0 {
		return nil
	}
	fields := Patched(s[created].Fields, nil)
	for _, step := range s[created:] {
		if step.Action == Update && step.Subresource == "" && step.String() == object.String() {
			fields = Patched(fields, step.Fields)
		}
	}
	return fields
}

// Teardown returns the steps that delete what these have created, the last first. Namespaces
// stay, since deleting one would hide what the operator has left in it.
func (s Steps) Teardown() Steps {
	var teardown Steps
	for i, step := range slices.Backward(s) {
		if step.Action == Create && !step.IsNamespace() && s.CreationOf(step.Ref) == i {
			teardown = append(teardown, Step{Action: Delete, Ref: step.Ref})
		}
	}
	return teardown
}

// Completed returns the steps followed by their teardown.
func (s Steps) Completed() Steps { return s.With(s.Teardown()...) }

// IsTornDown reports whether the last step has deleted the last object that the steps created.
func (s Steps) IsTornDown() bool {
	return len(s) > 0 && s[len(s)-1].Action == Delete && !s[len(s)-1].Drift && len(s.Teardown()) == 0
}

// Namespace returns the one that the first custom resource, or else the first object, is in.
func (s Steps) Namespace() string {
	namespace := ""
	for _, step := range slices.Backward(s) {
		if step.Namespace != "" && (namespace == "" || step.IsCustom()) {
			namespace = step.Namespace
		}
	}
	return namespace
}

// Hash is the same for equal steps.
func (s Steps) Hash() string {
	encoded, _ := json.Marshal(s) // The fields were decoded from JSON.
	return fmt.Sprintf("%.8x", sha256.Sum256(encoded))
}
