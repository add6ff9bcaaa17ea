package rollout

import (
	"context"
	"sync"
	"time"

	"github.com/seatrial/seatrial/internal/install/lookup"
	"github.com/seatrial/seatrial/internal/install/manifest"
	"github.com/seatrial/seatrial/internal/install/steps"
	"github.com/seatrial/seatrial/internal/kube"
	"github.com/seatrial/seatrial/internal/sys/loadaware"
)

// recordLimit bounds a write to the record that is made after the install has failed or was interrupted.
const recordLimit = 10 * time.Second

// recordOwnership records which objects are the project's to create, and marks the others as Preexisting.
func (r *rollout) recordOwnership(ctx context.Context, objects []manifest.Object) error {
	var mu sync.Mutex
	var created, preexisting []manifest.Ref
	err := steps.ForEach(ctx, objects, func(ctx context.Context, object manifest.Object) error {
		ref, isOurs, err := r.ownershipOf(ctx, object)
		if err != nil {
			return err
		}
		mu.Lock()
		defer mu.Unlock()
		if isOurs {
			created = append(created, ref)
		} else {
			preexisting = append(preexisting, ref)
		}
		return nil
	})
	if err != nil {
		return err
	}
	r.mu.Lock()
	for _, ref := range created {
		r.unsent[ref] = ref.UID == ""
	}
	r.mu.Unlock()
	for i := range objects {
		objects[i].Preexisting = r.component.RefTo(objects[i]).In(preexisting)
	}
	return r.recorder.AddObjects(ctx, created, preexisting)
}

// ownershipOf returns the Ref to record for an object, and whether the object is missing or was created by the project.
func (r *rollout) ownershipOf(ctx context.Context, object manifest.Object) (manifest.Ref, bool, error) {
	ref := r.component.RefTo(object)
	live, err := lookup.Find(ctx, r.Client, ref)
	if err != nil {
		return ref, false, err
	}
	if live != nil && live.GetDeletionTimestamp() != nil {
		r.scope.Progress.WaitingFor("%s: an earlier one is being deleted", object)
		if err := r.Client.AwaitDeletion(ctx, *live, nil); err != nil {
			return ref, false, err
		}
		live = nil
	}
	if mapping, err := r.Client.Mapping(ctx, ref.GroupVersionKind()); err == nil && !kube.Namespaced(mapping) {
		ref.Namespace = ""
	}
	if live == nil {
		return ref, true, nil
	}
	ref = ref.WithUID(live.GetUID())
	return ref, r.Record.CreatedOrShares(ref), nil
}

// markSent is called before an object is sent, since a request that fails may still have taken effect.
func (r *rollout) markSent(object manifest.Object) {
	r.mu.Lock()
	defer r.mu.Unlock()
	ref := r.component.RefTo(object)
	delete(r.unsent, ref)
	// That is how a cluster-wide object is recorded.
	ref.Namespace = ""
	delete(r.unsent, ref)
}

// recordingUIDs runs work, and then records the UIDs of what that has applied, even if it failed.
func (r *rollout) recordingUIDs(ctx context.Context, work func() error) error {
	workErr := work()
	ctx, cancel := loadaware.WithTimeout(context.WithoutCancel(ctx), recordLimit)
	defer cancel()
	r.mu.Lock()
	defer r.mu.Unlock()
	recordErr := r.recorder.SetUIDs(ctx, r.applied)
	if workErr != nil {
		// The failure to install is what the user has to hear of.
		_ = r.recorder.ForgetUnsent(ctx, func(ref manifest.Ref) bool { return r.unsent[ref] })
		return workErr
	}
	return recordErr
}
