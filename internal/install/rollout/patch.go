package rollout

import (
	"context"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/seatrial/seatrial/internal/api/imageset"
	"github.com/seatrial/seatrial/internal/install/apply"
	"github.com/seatrial/seatrial/internal/install/manifest"
	"github.com/seatrial/seatrial/internal/install/steps"
	"github.com/seatrial/seatrial/internal/kube"
)

func (r *rollout) patchAll(ctx context.Context) (string, error) {
	if err := steps.ForEach(ctx, manifest.Copy(r.component.Objects), r.patch); err != nil {
		return "", err
	}
	return r.describeChanges(len(r.component.Objects)), nil
}

// patch changes someone else's object, once it is there, and waits until it is ready again.
func (r *rollout) patch(ctx context.Context, partial manifest.Object) error {
	live, err := r.waiter.AwaitExistence(ctx, partial)
	if err != nil {
		return err
	}
	r.Secrets.Learn(live.Object)
	after, err := r.sendPatch(ctx, partial, live)
	if err != nil {
		return fmt.Errorf("%s: cannot patch %s: %w", partial.At, partial, err)
	}
	patched := manifest.Object{Unstructured: after, At: partial.At}
	if err := r.waiter.AwaitReady(ctx, patched); err != nil {
		return err
	}
	if r.component.SkipReady {
		return nil
	}
	return r.waiter.AwaitStable(ctx, patched)
}

// sendPatch returns the object afterwards. It writes only if a dry run shows a change.
func (r *rollout) sendPatch(ctx context.Context, partial manifest.Object, live kube.Stored) (*unstructured.Unstructured, error) {
	patch, err := r.patchFor(partial, live.Unstructured)
	if err != nil {
		return nil, err
	}
	patcher := apply.PatcherFor(partial.GroupVersionKind())
	after, err := patcher.Send(ctx, r.Client, live, patch, metav1.DryRunAll)
	if err != nil {
		return nil, err
	}
	if !apply.Differs(live.Unstructured, after) {
		return after, nil
	}
	r.changed.Add(1)
	if err := r.recordRestorePatch(ctx, partial, live.Unstructured, after); err != nil {
		return nil, err
	}
	return patcher.Send(ctx, r.Client, live, patch)
}

// patchFor returns the patch from a live object to its original with the user's changes.
// So what an earlier version of the user's patch changed is taken back.
func (r *rollout) patchFor(partial manifest.Object, live *unstructured.Unstructured) ([]byte, error) {
	patcher := apply.PatcherFor(partial.GroupVersionKind())
	original, err := r.original(patcher, live)
	if err != nil {
		return nil, err
	}
	if err := r.setImages(partial); err != nil {
		return nil, err
	}
	merged, err := patcher.Merge(original, apply.Document(partial.Unstructured))
	if err != nil {
		return nil, err
	}
	wanted := &unstructured.Unstructured{}
	if err := wanted.UnmarshalJSON(merged); err != nil {
		return nil, err
	}
	// The owner's policy may be Always, which an image that was loaded into the cluster cannot meet.
	for _, container := range manifest.Of(wanted).Containers() {
		if slices.ContainsFunc(r.images, func(build imageset.Image) bool { return build.Ref != "" && build.Ref == container["image"] }) {
			container["imagePullPolicy"] = "IfNotPresent"
		}
	}
	return patcher.Diff(apply.Document(live), apply.Document(wanted))
}

// original returns a live object's document without the component's earlier changes.
func (r *rollout) original(patcher apply.Patcher, live *unstructured.Unstructured) ([]byte, error) {
	restore, wasPatched := r.recorder.RestorePatch(live.GetUID())
	if !wasPatched {
		return apply.Document(live), nil
	}
	return patcher.Merge(apply.Document(live), restore)
}

// recordRestorePatch records how to undo a change that is about to be made to someone else's object.
func (r *rollout) recordRestorePatch(ctx context.Context, object manifest.Object, before, after *unstructured.Unstructured) error {
	patcher := apply.PatcherFor(object.GroupVersionKind())
	original, err := r.original(patcher, before)
	if err != nil {
		return err
	}
	restore, err := patcher.Diff(apply.Document(after), original)
	if err != nil {
		return err
	}
	return r.recorder.SetRestorePatch(ctx, r.component.RefTo(object).WithUID(before.GetUID()), restore)
}
