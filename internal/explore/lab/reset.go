package lab

import (
	"context"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/seatrial/seatrial/internal/api/faults"
	"github.com/seatrial/seatrial/internal/explore/oracle"
	"github.com/seatrial/seatrial/internal/explore/world"
	"github.com/seatrial/seatrial/internal/kube"
	"github.com/seatrial/seatrial/internal/sys/loadaware"
)

const (
	// finalizerTime is how long the operator gets to clean up by itself, and resetTimeout how long the rest may take.
	finalizerTime = 1500 * time.Millisecond
	resetTimeout  = 10 * time.Second
)

// reset puts the cluster back as it was before the run.
func (r *run) reset(ctx context.Context) error {
	r.world.BeginStep(len(r.script.Steps))
	if err := r.server.disarm(ctx); err != nil {
		return err
	}
	hasCrashed := slices.ContainsFunc(r.outcome.Failures, func(s oracle.Symptom) bool { return s.Type == oracle.Crash })
	if !hasCrashed {
		if err := r.deleteResources(ctx); err != nil {
			return err
		}
	}
	if err := r.removeAll(ctx); err != nil {
		return err
	}
	if err := r.undoUpdates(ctx); err != nil {
		return err
	}
	if hasCrashed || len(r.crashes()) > 0 {
		if err := r.RestartOperator(ctx); err != nil {
			return err
		}
	}
	return r.checkOutside(ctx)
}

// deleteResources lets the operator clean up, which only it can do outside the cluster.
func (r *run) deleteResources(ctx context.Context) error {
	remaining := func() []*world.Object {
		return slices.DeleteFunc(r.world.Objects(), func(o *world.Object) bool {
			return o.Current == nil || o.Maker != faults.User || !o.IsCustom()
		})
	}
	if _, err := r.read(ctx); err != nil {
		return err
	}
	deleted := false
	for _, object := range slices.Backward(remaining()) {
		if object.Current.GetDeletionTimestamp() == nil {
			deleted = true
			r.remove(ctx, object, false)
		}
	}
	if !deleted {
		return nil
	}
	_, _, err := r.settle(ctx, wait{quiet: finalizerTime, held: true, until: func() bool { return len(remaining()) == 0 }})
	return err
}

// removeAll deletes what the run has made. That includes the pods and claims that controllers have made of it.
func (r *run) removeAll(ctx context.Context) error {
	ctx, cancel := loadaware.WithTimeout(ctx, resetTimeout)
	defer cancel()
	removedAt := map[*world.Object]string{}
	return kube.PollEvery(ctx, pollInterval, func() (bool, error) {
		seen, err := r.read(ctx)
		done := !seen.any
		for _, object := range slices.Backward(r.world.Objects()) {
			if !r.isLeftover(object) {
				continue
			}
			done = false
			if version := object.Current.GetResourceVersion(); removedAt[object] != version {
				removedAt[object] = version
				r.remove(ctx, object, true)
			}
		}
		return done, err
	})
}

func (r *run) isLeftover(object *world.Object) bool {
	if object.Current == nil || object.Maker == "" {
		return false
	}
	if object.Resource == "pods" {
		isOperand := !r.operators.HasPod(object.Namespace + "/" + object.Name)
		return object.IsOurs() || isOperand && object.Current.GetDeletionTimestamp() != nil
	}
	return object.IsOurs() || object.Resource == "persistentvolumeclaims"
}

// remove ignores errors, since an object that stays is noticed anyway.
func (r *run) remove(ctx context.Context, object *world.Object, force bool) {
	mapping, err := r.client.Mapping(ctx, object.GroupVersionKind())
	if err != nil {
		return
	}
	resource := r.client.Resource(mapping, object.Namespace)
	options := metav1.DeleteOptions{PropagationPolicy: new(metav1.DeletePropagationBackground)}
	if force {
		options.GracePeriodSeconds = new(int64(0))
	}
	isTerminating := object.Current.GetDeletionTimestamp() != nil
	if !isTerminating || object.Resource == "pods" {
		_ = resource.Delete(ctx, object.Name, options)
	}
	// A CRD's finalizer deletes its objects.
	if force && isTerminating && len(object.Current.GetFinalizers()) > 0 && object.Kind != "CustomResourceDefinition" {
		_, _ = resource.Patch(ctx, object.Name, types.MergePatchType, []byte(`{"metadata":{"finalizers":null}}`), metav1.PatchOptions{})
	}
}

// undoUpdates reverts what is left of the changes to objects that were there before the run.
func (r *run) undoUpdates(ctx context.Context) error {
	for _, object := range r.world.Objects() {
		if object.Maker != "" || object.Current == nil || !object.IsChanged() {
			continue
		}
		for _, step := range slices.Backward(object.Undo) {
			if _, err := r.write(ctx, step); err != nil && !apierrors.IsNotFound(err) && !meta.IsNoMatchError(err) {
				return err
			}
		}
	}
	if _, err := r.read(ctx); err != nil {
		return err
	}
	if slices.ContainsFunc(r.world.Objects(), r.isDamaged) {
		return ErrSpoilt
	}
	return nil
}

// isDamaged reports whether an object that was there before the run is no longer as it was.
func (r *run) isDamaged(object *world.Object) bool {
	wasDeleted := slices.ContainsFunc(r.world.Log, func(write world.Write) bool {
		return write.Verb == faults.Delete && write.Actor != faults.Cluster && write.Object.String() == object.String()
	})
	isReplaced := object.Resource == "pods" && len(object.Last.GetOwnerReferences()) > 0
	return object.Maker == "" && !isReplaced && (object.Current == nil && wasDeleted || object.Current != nil && object.IsChanged())
}
