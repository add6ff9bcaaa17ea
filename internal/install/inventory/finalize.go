package inventory

import (
	"cmp"
	"context"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/install/lookup"
	"github.com/seatrial/seatrial/internal/install/manifest"
	"github.com/seatrial/seatrial/internal/install/progress"
	"github.com/seatrial/seatrial/internal/kube"
)

// maxNotes limits how many of the objects that go with a CRD or namespace are named.
const maxNotes = 20

// finalize deletes what operators may hold with finalizers, while the operators still run:
// first the components' own custom resources, in reverse, and then whatever else would
// go with their CRDs and namespaces.
func (r Remover) finalize(ctx context.Context, leaving []*entry) (string, error) {
	var parents []kube.Stored
	deleted := 0
	for _, e := range slices.Backward(leaving) {
		found, err := r.liveObjects(ctx, e)
		if err != nil {
			return "", err
		}
		parents = append(parents, only(found, isParent)...)
		held := only(except(found, isParent), mayBeFinalized)
		if err := r.deleteAndWait(ctx, held); err != nil {
			return "", err
		}
		deleted += len(held)
	}
	children, err := r.childrenOfAll(ctx, parents)
	if err != nil {
		return "", err
	}
	for _, object := range children[:min(len(children), maxNotes)] {
		r.Emit(event.Note{Text: kube.Describe(object.Unstructured) + " goes with its CRD or namespace"})
	}
	return progress.Count(deleted+len(children), "object"), r.deleteAndWait(ctx, children)
}

// liveObjects returns what an entry has created, itself or through Helm, and the cluster still has.
func (r Remover) liveObjects(ctx context.Context, e *entry) ([]kube.Stored, error) {
	installed, err := e.findRelease(r.Client)
	if err != nil {
		return nil, err
	}
	refs := e.Created
	if installed != nil {
		refs = slices.Concat(refs, removableRefs(*e.Release, installed.Objects))
	}
	return r.findAll(ctx, refs)
}

// isParent reports whether deleting an object deletes others: a CRD's resources, or a namespace's contents.
func isParent(object kube.Stored) bool {
	return manifest.Of(object.Unstructured).Is(manifest.CRD, manifest.Namespace)
}

func mayBeFinalized(object kube.Stored) bool {
	return manifest.Of(object.Unstructured).Stage(nil) == manifest.Dependents || hasOperatorFinalizer(object)
}

// hasOperatorFinalizer reports whether an object has a finalizer that is not one of Kubernetes' own.
func hasOperatorFinalizer(object kube.Stored) bool {
	return slices.ContainsFunc(object.GetFinalizers(), func(finalizer string) bool {
		isBuiltIn := strings.Contains(finalizer, "kubernetes.io/") || strings.Contains(finalizer, "k8s.io/")
		return !isBuiltIn && finalizer != metav1.FinalizerDeleteDependents
	})
}

func (r Remover) childrenOfAll(ctx context.Context, parents []kube.Stored) ([]kube.Stored, error) {
	var children []kube.Stored
	for _, parent := range parents {
		found, err := r.childrenOf(ctx, manifest.Of(parent.Unstructured))
		if err != nil {
			return nil, err
		}
		children = append(children, found...)
	}
	slices.SortFunc(children, func(a, b kube.Stored) int { return cmp.Compare(a.GetUID(), b.GetUID()) })
	return slices.CompactFunc(children, func(a, b kube.Stored) bool { return a.GetUID() == b.GetUID() }), nil
}

// childrenOf returns a CRD's resources, or what an operator holds in a namespace.
func (r Remover) childrenOf(ctx context.Context, parent manifest.Object) ([]kube.Stored, error) {
	if parent.Is(manifest.Namespace) {
		contents, err := r.Client.Contents(ctx, parent.GetName())
		if err != nil {
			return nil, err
		}
		return only(contents, hasOperatorFinalizer), nil
	}
	resource := listableResource(parent)
	// Webhooks need their certificates to the end.
	if resource.Empty() || resource.Group == manifest.CertManagerGroup {
		return nil, nil
	}
	list, err := r.Client.Dynamic.Resource(resource).List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, lookup.IgnoreNotFound(err)
	}
	var found []kube.Stored
	for _, item := range list.Items {
		found = append(found, kube.Stored{Unstructured: &item, Resource: resource})
	}
	return found, nil
}

// listableResource returns a version of a CRD that is served. It prefers the stored one, which needs no conversion webhook.
func listableResource(crd manifest.Object) schema.GroupVersionResource {
	var resource schema.GroupVersionResource
	for _, defined := range crd.CRDVersions() {
		if defined.Served && (resource.Empty() || defined.Storage) {
			resource = defined.Resource
		}
	}
	return resource
}
