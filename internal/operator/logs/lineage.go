package logs

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/seatrial/seatrial/internal/kube"
)

// lineage finds out what descends from some objects. Labels could not tell the
// pods of a CronJob or a custom resource, and other pods may share them.
type lineage struct {
	client    *kube.Client
	ancestors []corev1.ObjectReference
	// owners has those of each object that has been read.
	owners map[types.UID][]metav1.OwnerReference
}

func (l *lineage) descends(ctx context.Context, object corev1.ObjectReference, passed ...types.UID) bool {
	if slices.ContainsFunc(l.ancestors, func(ancestor corev1.ObjectReference) bool {
		return ancestor.GroupVersionKind().GroupKind() == object.GroupVersionKind().GroupKind() && ancestor.Name == object.Name &&
			(ancestor.Namespace == object.Namespace || l.isClusterWide(ctx, object))
	}) {
		return true
	}
	return !slices.Contains(passed, object.UID) && slices.ContainsFunc(l.ownersOf(ctx, object), func(owner metav1.OwnerReference) bool {
		above := corev1.ObjectReference{APIVersion: owner.APIVersion, Kind: owner.Kind, Namespace: object.Namespace, Name: owner.Name, UID: owner.UID}
		return l.descends(ctx, above, append(passed, object.UID)...)
	})
}

func (l *lineage) isClusterWide(ctx context.Context, object corev1.ObjectReference) bool {
	mapping, err := l.client.Mapping(ctx, object.GroupVersionKind())
	return err == nil && !kube.Namespaced(mapping)
}

// ownersOf returns none for an object that cannot be read.
func (l *lineage) ownersOf(ctx context.Context, object corev1.ObjectReference) []metav1.OwnerReference {
	if owners, known := l.owners[object.UID]; known {
		return owners
	}
	mapping, err := l.client.Mapping(ctx, object.GroupVersionKind())
	if err != nil {
		return nil
	}
	live, err := l.client.Resource(mapping, object.Namespace).Get(ctx, object.Name, metav1.GetOptions{})
	if err != nil {
		return nil
	}
	l.owners[object.UID] = live.GetOwnerReferences()
	return l.owners[object.UID]
}
