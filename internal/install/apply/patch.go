package apply

import (
	"context"
	"encoding/json"
	"slices"

	jsonpatch "github.com/evanphx/json-patch/v5"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/seatrial/seatrial/internal/install/lookup"
	"github.com/seatrial/seatrial/internal/kube"
)

// Patcher merges as kubectl does: with a strategic merge patch for Kubernetes' own kinds,
// and with a JSON merge patch for others.
type Patcher struct {
	// typed is an empty value of the kind's Go type, or nil.
	typed any
}

// PatcherFor returns the Patcher of a kind.
func PatcherFor(kind schema.GroupVersionKind) Patcher {
	typed, err := scheme.Scheme.New(kind)
	if err != nil {
		return Patcher{}
	}
	return Patcher{typed: typed}
}

// Merge returns a document with a patch applied.
func (p Patcher) Merge(document, patch []byte) ([]byte, error) {
	if p.typed == nil {
		return jsonpatch.MergePatch(document, patch)
	}
	return strategicpatch.StrategicMergePatch(document, patch, p.typed)
}

// Diff returns the patch that turns one document into another.
func (p Patcher) Diff(from, to []byte) ([]byte, error) {
	if p.typed == nil {
		return jsonpatch.CreateMergePatch(from, to)
	}
	return strategicpatch.CreateTwoWayMergePatch(from, to, p.typed)
}

// Send patches an object as PatchManager. It returns the object as it is afterwards or, with dryRun, as it would be.
func (p Patcher) Send(
	ctx context.Context, client *kube.Client, object kube.Stored, patch []byte, dryRun ...string,
) (*unstructured.Unstructured, error) {
	patchType := types.StrategicMergePatchType
	if p.typed == nil {
		patchType = types.MergePatchType
	}
	options := metav1.PatchOptions{FieldManager: PatchManager, FieldValidation: metav1.FieldValidationStrict, DryRun: dryRun}
	return client.Dynamic.Resource(object.Resource).Namespace(object.GetNamespace()).Patch(ctx, object.GetName(), patchType, patch, options)
}

// Document returns an object as JSON for a Patcher, without what the cluster changes by itself.
func Document(object *unstructured.Unstructured) []byte {
	object = object.DeepCopy()
	delete(object.Object, "status")
	for _, field := range []string{"managedFields", "resourceVersion", "generation"} {
		unstructured.RemoveNestedField(object.Object, "metadata", field)
	}
	encoded, _ := object.MarshalJSON() // What DeepCopy accepts is JSON.
	return encoded
}

// Restore sends the patch that undoes an earlier one. It then takes PatchManager out of
// the object's managed fields, where it would cause conflicts for the object's owner.
func Restore(ctx context.Context, client *kube.Client, object kube.Stored, kind schema.GroupVersionKind, patch []byte) error {
	if _, err := PatcherFor(kind).Send(ctx, client, object, patch); err != nil {
		return err
	}
	resource := client.Dynamic.Resource(object.Resource).Namespace(object.GetNamespace())
	return removeFieldManager(ctx, resource, object.GetName(), PatchManager)
}

func removeFieldManager(ctx context.Context, client dynamic.ResourceInterface, name, manager string) error {
	return kube.Poll(ctx, func() (bool, error) {
		live, err := client.Get(ctx, name, metav1.GetOptions{})
		if err != nil {
			return true, lookup.IgnoreNotFound(err)
		}
		others := slices.DeleteFunc(live.GetManagedFields(), func(entry metav1.ManagedFieldsEntry) bool { return entry.Manager == manager })
		if len(others) == 0 {
			others = make([]metav1.ManagedFieldsEntry, 1) // An empty list would mean no change.
		}
		// The version makes the patch fail if a controller has written meanwhile.
		metadata := map[string]any{"managedFields": others, "resourceVersion": live.GetResourceVersion()}
		patch, err := json.Marshal(map[string]any{"metadata": metadata})
		if err != nil {
			return true, err
		}
		_, err = client.Patch(ctx, name, types.MergePatchType, patch, metav1.PatchOptions{})
		if apierrors.IsConflict(err) {
			return false, nil
		}
		return true, lookup.IgnoreNotFound(err)
	})
}
