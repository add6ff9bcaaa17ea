package install

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	jsonpatch "github.com/evanphx/json-patch/v5"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/seatrial/seatrial/internal/image"
	"github.com/seatrial/seatrial/internal/install/applier"
	"github.com/seatrial/seatrial/internal/kube"
)

const patchManager = applier.PatchManager

// patcher merges as kubectl does: lists by their keys in Kubernetes' own kinds.
type patcher struct{ typed any }

func patcherFor(kind schema.GroupVersionKind) patcher {
	typed, err := scheme.Scheme.New(kind)
	if err != nil {
		return patcher{}
	}
	return patcher{typed}
}

func (p patcher) merge(document, patch []byte) ([]byte, error) {
	if p.typed == nil {
		return jsonpatch.MergePatch(document, patch)
	}
	return strategicpatch.StrategicMergePatch(document, patch, p.typed)
}

func (p patcher) diff(from, to []byte) ([]byte, error) {
	if p.typed == nil {
		return jsonpatch.CreateMergePatch(from, to)
	}
	return strategicpatch.CreateTwoWayMergePatch(from, to, p.typed)
}

// send returns the object as it is, or with dryRun would be, afterwards.
func (p patcher) send(ctx context.Context, client *kube.Client, object kube.Stored, patch []byte, dryRun ...string) (*unstructured.Unstructured, error) {
	kind := types.StrategicMergePatchType
	if p.typed == nil {
		kind = types.MergePatchType
	}
	options := metav1.PatchOptions{FieldManager: patchManager, FieldValidation: metav1.FieldValidationStrict, DryRun: dryRun}
	return client.Dynamic.Resource(object.Resource).Namespace(object.GetNamespace()).Patch(ctx, object.GetName(), kind, patch, options)
}

// content leaves out what the cluster changes by itself.
func content(object *unstructured.Unstructured) []byte {
	object = object.DeepCopy()
	delete(object.Object, "status")
	for _, field := range []string{"managedFields", "resourceVersion", "generation"} {
		unstructured.RemoveNestedField(object.Object, "metadata", field)
	}
	encoded, _ := object.MarshalJSON()
	return encoded
}

// patch changes someone else's object, once it is there, and waits until it is ready again.
func (r *rollout) patch(ctx context.Context, partial Object) error {
	live, err := r.awaitExistence(ctx, partial)
	if err != nil {
		return err
	}
	r.Secrets.Learn(live.Object)
	p := patcherFor(partial.GroupVersionKind())
	// What an earlier version of the patch changed is taken back first.
	original, err := r.original(partial, live.Unstructured)
	var after *unstructured.Unstructured
	var forward []byte
	if err == nil {
		forward, err = r.changeTo(p, content(live.Unstructured), original, partial)
	}
	if err == nil {
		after, err = p.send(ctx, r.Client, live, forward, metav1.DryRunAll)
	}
	if err == nil && differs(live.Unstructured, after) {
		r.changed.Add(1)
		if err = r.rememberOriginal(ctx, partial, live.Unstructured, after); err == nil {
			after, err = p.send(ctx, r.Client, live, forward)
		}
	}
	if err != nil {
		return fmt.Errorf("%s: cannot patch %s: %w", partial.At, partial, err)
	}
	changed := Object{Unstructured: after, At: partial.At}
	if err := r.awaitReady(ctx, changed); err != nil || r.component.SkipReady {
		return err
	}
	return r.awaitSteady(ctx, changed)
}

// original returns a live object's content without the component's earlier changes.
func (r *rollout) original(object Object, live *unstructured.Unstructured) ([]byte, error) {
	for _, earlier := range r.record.of(r.component.Name).Patched {
		if earlier.UID == live.GetUID() {
			return patcherFor(object.GroupVersionKind()).merge(content(live), earlier.Restore)
		}
	}
	return content(live), nil
}

// rememberOriginal records how to get back from a change that is about to be made.
func (r *rollout) rememberOriginal(ctx context.Context, object Object, before, after *unstructured.Unstructured) error {
	original, err := r.original(object, before)
	if err != nil {
		return err
	}
	restore, err := patcherFor(object.GroupVersionKind()).diff(content(after), original)
	if err != nil {
		return err
	}
	ref := r.component.refTo(object).of(&kube.Stored{Unstructured: before})
	return r.remember(ctx, func(entry *installedComponent) {
		entry.Patched = append(slices.DeleteFunc(slices.Clone(entry.Patched), func(e patched) bool { return e.same(ref) }), patched{ref, restore})
	})
}

// changeTo returns the patch from an object's present content to the original
// with the user's changes.
func (r *rollout) changeTo(p patcher, present, original []byte, partial Object) ([]byte, error) {
	if err := r.stamp(partial); err != nil {
		return nil, err
	}
	wanted, err := p.merge(original, content(partial.Unstructured))
	if err != nil {
		return nil, err
	}
	var object unstructured.Unstructured
	if err := object.UnmarshalJSON(wanted); err != nil {
		return nil, err
	}
	// Its owner's policy may be Always, which a build that was loaded cannot meet.
	for _, container := range containers(Object{Unstructured: &object}) {
		if slices.ContainsFunc(r.images, func(build image.Image) bool { return build.Ref != "" && build.Ref == container["image"] }) {
			container["imagePullPolicy"] = "IfNotPresent"
		}
	}
	return p.diff(present, content(&object))
}

// restore undoes a patch, unless its object is gone.
func (i *Installer) restore(ctx context.Context, earlier patched) error {
	live, err := i.find(ctx, earlier.objectRef)
	if live == nil || live.GetUID() != earlier.UID {
		return err
	}
	if _, err := patcherFor(earlier.kind()).send(ctx, i.Client, *live, earlier.Restore); err != nil {
		return fmt.Errorf("cannot restore %s: %w", earlier.object(), err)
	}
	return i.resign(ctx, *live)
}

// resign strikes us from an object's managers, where we would be in its owner's way.
func (i *Installer) resign(ctx context.Context, object kube.Stored) error {
	client := i.Client.Dynamic.Resource(object.Resource).Namespace(object.GetNamespace())
	return kube.Poll(ctx, func() (bool, error) {
		live, err := client.Get(ctx, object.GetName(), metav1.GetOptions{})
		if err != nil {
			return true, ignoreNotFound(err)
		}
		others := slices.DeleteFunc(live.GetManagedFields(), func(entry metav1.ManagedFieldsEntry) bool { return entry.Manager == patchManager })
		if len(others) == 0 {
			others = make([]metav1.ManagedFieldsEntry, 1) // An empty list would mean no change.
		}
		// The version makes it fail if a controller has written meanwhile.
		patch, _ := json.Marshal(map[string]any{"metadata": map[string]any{"managedFields": others, "resourceVersion": live.GetResourceVersion()}})
		if _, err = client.Patch(ctx, object.GetName(), types.MergePatchType, patch, metav1.PatchOptions{}); apierrors.IsConflict(err) {
			return false, nil
		}
		return true, ignoreNotFound(err)
	})
}
