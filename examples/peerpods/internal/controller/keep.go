package controller

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/seatrial/seatrial/examples/peerpods/api/v1alpha1"
	"github.com/seatrial/seatrial/examples/peerpods/internal/manifests"
)

// keep creates the object, or restores it, and returns it as the API server has it.
//
// It replaces the content where server-side apply would merge. That could not take out a field that someone
// added, and fails for good after some edits, such as of a Service's port. The API server stores nothing for
// an update that comes to no change.
func (r *reconciler) keep(
	ctx context.Context, config *v1alpha1.PeerPodConfig, desired *unstructured.Unstructured,
) (*unstructured.Unstructured, error) {
	return r.keepWith(ctx, config, desired, carryRestart)
}

// keepOrDefer is keep, but creates the object only if it is due. One that is deferred has no status.
func (r *reconciler) keepOrDefer(
	ctx context.Context, config *v1alpha1.PeerPodConfig, desired *unstructured.Unstructured, due bool,
) (*unstructured.Unstructured, error) {
	if !due {
		if live, err := r.find(ctx, desired); live == nil {
			return desired, err
		}
	}
	return r.keep(ctx, config, desired)
}

// keepWith is keep, and lets carry copy what belongs to others from the live object to the next.
func (r *reconciler) keepWith(ctx context.Context, config *v1alpha1.PeerPodConfig, desired *unstructured.Unstructured,
	carry func(live, next *unstructured.Unstructured) error,
) (*unstructured.Unstructured, error) {
	var live *unstructured.Unstructured
	kindAndName := desired.GetKind() + "/" + desired.GetName()
	err := retry.RetryOnConflict(retry.DefaultRetry, func() error {
		live = identityOf(desired)
		next := desired.DeepCopy()
		_, err := controllerutil.CreateOrUpdate(ctx, r.client, live, func() error {
			err := carry(live, next)
			if last, _ := r.written.Load(kindAndName); last == fingerprint(config, live, next) {
				return err
			}
			overwrite(live, next)
			if live.GetNamespace() != metav1.NamespaceNone {
				owner := metav1.NewControllerRef(config, v1alpha1.GroupVersion.WithKind("PeerPodConfig"))
				live.SetOwnerReferences([]metav1.OwnerReference{*owner})
			}
			return err
		})
		if err == nil {
			r.written.Store(kindAndName, fingerprint(config, live, next))
		}
		return err
	})
	return live, wrap(err, "writing %s", describe(desired))
}

// fingerprint stays the same while a write would change nothing. Comparing the two
// objects cannot tell that, since only the live one has the server's defaults.
func fingerprint(config *v1alpha1.PeerPodConfig, live, next *unstructured.Unstructured) [sha256.Size]byte {
	content := maps.Clone(live.Object)
	content["status"], content["metadata"] = nil, []any{live.GetUID(), live.GetLabels(), live.GetAnnotations(), live.GetOwnerReferences()}
	encoded, _ := json.Marshal([]any{config.UID, content, next.Object}) // both came from JSON
	return sha256.Sum256(encoded)
}

// overwrite gives live the content of next. Others' labels and annotations stay, as do a ServiceAccount's Secrets.
func overwrite(live, next *unstructured.Unstructured) {
	shared := []string{"metadata", "status", "secrets", "imagePullSecrets"}
	maps.DeleteFunc(live.Object, func(field string, _ any) bool { return !slices.Contains(shared, field) })
	for field, value := range next.Object {
		if !slices.Contains(shared, field) {
			live.Object[field] = value
		}
	}
	live.SetLabels(labels.Merge(live.GetLabels(), next.GetLabels()))
	if annotations := next.GetAnnotations(); len(annotations) > 0 {
		live.SetAnnotations(labels.Merge(live.GetAnnotations(), annotations))
	}
}

// carryRestart lets "kubectl rollout restart" stand.
func carryRestart(live, next *unstructured.Unstructured) error {
	path := []string{"spec", "template", "metadata", "annotations", "kubectl.kubernetes.io/restartedAt"}
	if stamp, found, _ := unstructured.NestedString(live.Object, path...); found {
		return unstructured.SetNestedField(next.Object, stamp, path...)
	}
	return nil
}

// find returns the live object, or nil.
func (r *reconciler) find(ctx context.Context, desired *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	live := identityOf(desired)
	err := r.client.Get(ctx, client.ObjectKeyFromObject(live), live)
	if apierrors.IsNotFound(err) {
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("reading %s: %w", describe(desired), err)
	}
	return live, nil
}

func identityOf(object *unstructured.Unstructured) *unstructured.Unstructured {
	identity := &unstructured.Unstructured{}
	identity.SetGroupVersionKind(object.GroupVersionKind())
	identity.SetNamespace(object.GetNamespace())
	identity.SetName(object.GetName())
	return identity
}

func isManaged(object client.Object) bool {
	return object.GetLabels()[manifests.ManagedByLabel] == manifests.Operator
}

// statusCount returns a number in the object's status, where an absent one is zero.
func statusCount(object *unstructured.Unstructured, field string) int64 {
	count, _, _ := unstructured.NestedInt64(object.Object, "status", field)
	return count
}
