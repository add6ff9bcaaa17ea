package inventory

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/seatrial/seatrial/internal/install/helm"
	"github.com/seatrial/seatrial/internal/install/manifest"
	"github.com/seatrial/seatrial/internal/kube"
)

// ObjectsOf returns what a component has applied, released or patched or, with
// no name, what any has. A cluster-wide object may come with a namespace.
func ObjectsOf(ctx context.Context, client *kube.Client, id ID, component string) ([]corev1.ObjectReference, error) {
	record, err := Open(ctx, client, id)
	if err != nil {
		return nil, err
	}
	var objects []corev1.ObjectReference
	for _, e := range record.entries {
		if component != "" && e.Name != component {
			continue
		}
		refs, err := e.allRefs(client)
		if err != nil {
			return nil, err
		}
		for _, ref := range refs {
			object := corev1.ObjectReference{APIVersion: ref.APIVersion, Kind: ref.Kind, Namespace: ref.Namespace, Name: ref.Name}
			objects = append(objects, object)
		}
	}
	return objects, nil
}

func (e *entry) allRefs(client *kube.Client) ([]manifest.Ref, error) {
	refs := slices.Concat(e.Created, e.Preexisting, e.Hooks)
	for _, p := range e.Patched {
		refs = append(refs, p.Ref)
	}
	installed, err := e.findRelease(client)
	if err != nil {
		return nil, err
	}
	if installed != nil {
		for _, object := range installed.Objects {
			refs = append(refs, e.Release.RefTo(object))
		}
	}
	return refs, nil
}

// findRelease returns nil if the entry has no Helm release, or the cluster no longer has it.
func (e *entry) findRelease(client *kube.Client) (*helm.Installed, error) {
	if e.Release == nil {
		return nil, nil
	}
	return e.Release.Find(client)
}
