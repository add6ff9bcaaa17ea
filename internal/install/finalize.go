package install

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/kube"
)

const mostNamed = 20

// finalize deletes what operators may hold with finalizers, while they still run:
// the components' own custom resources in reverse, and then whatever else would
// go with their CRDs and namespaces.
func (i *Installer) finalize(ctx context.Context, leaving []*installedComponent) (string, error) {
	var containers []kube.Stored
	deleted := 0
	for _, entry := range slices.Backward(leaving) {
		refs := entry.Created
		if entry.Release != nil {
			installed, err := entry.Release.Find(i.Client)
			if err != nil {
				return "", err
			} else if installed != nil {
				refs = slices.Concat(refs, releasedRefs(*entry.Release, installed.Objects))
			}
		}
		found, err := i.findAll(ctx, refs)
		if err != nil {
			return "", err
		}
		var held []kube.Stored
		for _, live := range found {
			switch object := (Object{Unstructured: live.Unstructured}); {
			case object.is(kindCRD, kindNamespace):
				containers = append(containers, live)
			case stageOf(object, nil) == dependent || hasOperatorsFinalizer(live):
				held = append(held, live)
			}
		}
		if deleted += len(held); len(held) > 0 {
			if err := i.deleteStored(ctx, held); err != nil {
				return "", err
			}
		}
	}
	var inside []kube.Stored
	for _, container := range containers {
		found, err := i.within(ctx, Object{Unstructured: container.Unstructured})
		if inside = append(inside, found...); err != nil {
			return "", err
		}
	}
	slices.SortFunc(inside, func(a, b kube.Stored) int { return cmp.Compare(a.GetUID(), b.GetUID()) })
	inside = slices.CompactFunc(inside, func(a, b kube.Stored) bool { return a.GetUID() == b.GetUID() })
	for _, object := range inside[:min(len(inside), mostNamed)] {
		i.Emit(event.Note{Text: kube.Describe(object.Unstructured) + " goes with its CRD or namespace"})
	}
	return count(deleted+len(inside), "object"), i.deleteStored(ctx, inside)
}

func hasOperatorsFinalizer(object kube.Stored) bool {
	return slices.ContainsFunc(object.GetFinalizers(), func(finalizer string) bool {
		return !strings.Contains(finalizer, "kubernetes.io/") && !strings.Contains(finalizer, "k8s.io/") && finalizer != metav1.FinalizerDeleteDependents
	})
}

// within returns a CRD's resources, or what an operator holds in a namespace.
func (i *Installer) within(ctx context.Context, container Object) ([]kube.Stored, error) {
	if container.is(kindNamespace) {
		contents, err := i.Client.Contents(ctx, container.GetName())
		return slices.DeleteFunc(contents, func(object kube.Stored) bool { return !hasOperatorsFinalizer(object) }), err
	}
	resource := schema.GroupVersionResource{Group: container.text("spec", "group"), Resource: container.text("spec", "names", "plural")}
	for _, version := range items(container.Object, "spec", "versions") {
		// The stored version needs no conversion webhook.
		if version["served"] == true && (resource.Version == "" || version["storage"] == true) {
			resource.Version = fmt.Sprint(version["name"])
		}
	}
	if resource.Version == "" || resource.Group == certManagerGroup {
		return nil, nil // Webhooks need their certificates to the end.
	}
	list, err := i.Client.Dynamic.Resource(resource).List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, ignoreNotFound(err)
	}
	found := make([]kube.Stored, len(list.Items))
	for j := range list.Items {
		found[j] = kube.Stored{Unstructured: &list.Items[j], Resource: resource}
	}
	return found, nil
}
