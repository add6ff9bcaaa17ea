package logs

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/seatrial/seatrial/internal/kube"
)

// lineage follows owner references to find what descends from some objects. Labels would not
// do: they do not lead from a CronJob or a custom resource to its pods, and other pods may share them.
type lineage struct {
	client    *kube.Client
	ancestors []corev1.ObjectReference
	// owners caches the owner references of each object that has been read.
	owners map[types.UID][]metav1.OwnerReference
}

// descends reports whether object is one of the ancestors, or is owned by one at any depth.
// visited guards against a cycle of owners.
func (l *lineage) descends(ctx context.Context, object corev1.ObjectReference, visited ...types.UID) bool {
	if l.isAncestor(ctx, object) {
		return true
	}
	if slices.Contains(visited, object.UID) {
		return false
	}
	visited = append(visited, object.UID)
	return slices.ContainsFunc(l.ownersOf(ctx, object), func(owner metav1.OwnerReference) bool {
		parent := corev1.ObjectReference{
			APIVersion: owner.APIVersion, Kind: owner.Kind, Namespace: object.Namespace, Name: owner.Name, UID: owner.UID,
		}
		return l.descends(ctx, parent, visited...)
	})
}

func (l *lineage) isAncestor(ctx context.Context, object corev1.ObjectReference) bool {
	return slices.ContainsFunc(l.ancestors, func(ancestor corev1.ObjectReference) bool {
		sameKind := ancestor.GroupVersionKind().GroupKind() == object.GroupVersionKind().GroupKind()
		return sameKind && ancestor.Name == object.Name && (ancestor.Namespace == object.Namespace || l.isClusterWide(ctx, object))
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
