package diff

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/seatrial/seatrial/internal/api/event"
)

// Owners returns those of the object after a write, or before it if the write left none.
func Owners(before, after map[string]any) []event.ObjectRef {
	object := unstructured.Unstructured{Object: after}
	if after == nil {
		object.Object = before
	}
	var owners []event.ObjectRef
	for _, owner := range object.GetOwnerReferences() {
		owners = append(owners, event.ObjectRef{Kind: owner.Kind, Name: owner.Name})
	}
	return owners
}
