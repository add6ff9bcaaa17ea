package install

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/seatrial/seatrial/internal/kube"
)

// find returns nil for an object that is not there, or whose kind is not.
func (i *Installer) find(ctx context.Context, ref objectRef) (*kube.Stored, error) {
	mapping, err := i.Client.Mapping(ctx, ref.kind())
	if meta.IsNoMatchError(err) {
		mapping, err = i.Client.FindKind(ctx, ref.kind().GroupKind(), false)
	}
	if meta.IsNoMatchError(err) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	live, err := i.Client.Resource(mapping, cmp.Or(ref.Namespace, metav1.NamespaceDefault)).Get(ctx, ref.Name, metav1.GetOptions{})
	if err != nil {
		return nil, ignoreNotFound(err)
	}
	return &kube.Stored{Unstructured: live, Resource: mapping.Resource}, nil
}

// claim records which objects are ours to create, and marks those that are
// someone else's, before any is applied.
func (r *rollout) claim(ctx context.Context, objects []Object) error {
	var created, borrowed []objectRef
	var mu sync.Mutex
	err := each(ctx, objects, func(ctx context.Context, object Object) error {
		ref := r.component.refTo(object)
		live, err := r.find(ctx, ref)
		if live != nil && live.GetDeletionTimestamp() != nil {
			r.waitingFor("%s: an earlier one is being deleted", object)
			live, err = nil, r.Client.AwaitDeletion(ctx, *live, nil)
		}
		if mapping, err := r.Client.Mapping(ctx, ref.kind()); err == nil && !kube.Namespaced(mapping) {
			ref.Namespace = ""
		}
		if live != nil {
			ref = ref.of(live)
		}
		isOurs := live == nil || r.record.created(ref)
		mu.Lock()
		defer mu.Unlock()
		if isOurs {
			created = append(created, ref)
		} else {
			borrowed = append(borrowed, ref)
		}
		return err
	})
	if err != nil {
		return err
	}
	for i := range objects {
		objects[i].borrowed = r.component.refTo(objects[i]).in(borrowed)
	}
	return r.remember(ctx, func(entry *installedComponent) {
		entry.Created, entry.Borrowed = union(without(entry.Created, borrowed), created), union(without(entry.Borrowed, created), borrowed)
	})
}

// identify records the UIDs of what was applied, even after a failure.
func (r *rollout) identify(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), diagnosisLimit)
	defer cancel()
	return r.remember(ctx, func(entry *installedComponent) {
		entry.Created = slices.Clone(entry.Created)
		for applied := range r.applied.Range {
			if i := slices.IndexFunc(entry.Created, applied.(objectRef).same); i >= 0 {
				entry.Created[i].UID = applied.(objectRef).UID
			}
		}
	})
}

// union is sorted, so that an install that changes nothing writes nothing.
func union(earlier, current []objectRef) []objectRef {
	all := append(without(earlier, current), current...)
	slices.SortFunc(all, func(a, b objectRef) int { return cmp.Compare(fmt.Sprint(a), fmt.Sprint(b)) })
	return all
}

func without(refs, others []objectRef) []objectRef {
	return slices.DeleteFunc(slices.Clone(refs), func(ref objectRef) bool { return ref.in(others) })
}
