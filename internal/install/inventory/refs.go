package inventory

import (
	"cmp"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/seatrial/seatrial/internal/install/helm"
	"github.com/seatrial/seatrial/internal/install/manifest"
)

// union prefers the later of two Refs to the same object. It is sorted, so that an install that changes nothing writes nothing.
func union(earlier, later []manifest.Ref) []manifest.Ref {
	all := append(without(earlier, later), later...)
	slices.SortFunc(all, func(a, b manifest.Ref) int { return cmp.Compare(fmt.Sprint(a), fmt.Sprint(b)) })
	return all
}

func without(refs, others []manifest.Ref) []manifest.Ref {
	return except(refs, func(ref manifest.Ref) bool { return ref.In(others) })
}

// except returns a new list of the items that fail a test. Copies of an entry share its lists, so none is edited in place.
func except[T any](items []T, test func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(items), test)
}

// only returns a new list of the items that pass a test.
func only[T any](items []T, test func(T) bool) []T {
	return except(items, func(item T) bool { return !test(item) })
}

func isNamespace(ref manifest.Ref) bool { return ref.Object().Is(manifest.Namespace) }

// removableRefs returns the objects of a release, without those that its chart says to keep.
func removableRefs(release helm.Release, objects []*unstructured.Unstructured) []manifest.Ref {
	var refs []manifest.Ref
	for _, object := range objects {
		if !helm.IsKept(object) && object.GetName() != "" {
			refs = append(refs, release.RefTo(object))
		}
	}
	return refs
}
