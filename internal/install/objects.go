package install

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/seatrial/seatrial/internal/kube"
)

// ObjectsOf returns what a component has applied, released or patched, or with
// no name what any has. A cluster-wide object may come with a namespace.
func ObjectsOf(ctx context.Context, client *kube.Client, owner, component string) ([]corev1.ObjectReference, error) {
	record, err := readRecord(ctx, client, owner)
	if err != nil {
		return nil, err
	}
	var objects []corev1.ObjectReference
	for _, entry := range record.Components {
		if component != "" && entry.Name != component {
			continue
		}
		refs := slices.Concat(entry.Created, entry.Borrowed, entry.Hooks)
		for _, change := range entry.Patched {
			refs = append(refs, change.objectRef)
		}
		if entry.Release != nil {
			released, err := entry.Release.Find(client)
			if err != nil {
				return nil, err
			}
			for i := 0; released != nil && i < len(released.Objects); i++ {
				refs = append(refs, refIn(*entry.Release, released.Objects[i]))
			}
		}
		for _, ref := range refs {
			objects = append(objects, corev1.ObjectReference{APIVersion: ref.APIVersion, Kind: ref.Kind, Namespace: ref.Namespace, Name: ref.Name})
		}
	}
	return objects, nil
}
