// Package apply sends objects to a cluster by server-side apply, and accepts all that
// client-side `kubectl apply` and Helm 3 accept. It also sends patches.
package apply

import (
	"context"
	"errors"
	"maps"
	"reflect"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"

	"github.com/seatrial/seatrial/internal/install/lookup"
	"github.com/seatrial/seatrial/internal/install/manifest"
	"github.com/seatrial/seatrial/internal/install/progress"
	"github.com/seatrial/seatrial/internal/kube"
)

// ConflictAdvice tells the user what to do about a field that another manager owns.
const ConflictAdvice = "take the field out of the component, or pass --force-conflicts to take it over"

// Applier applies the objects of one component.
type Applier struct {
	Scope lookup.Scope
	// Owner is the field manager for preexisting objects. It is the install's
	// own, so that giving its fields up leaves those of other installs.
	Owner string
	// Siblings are the field managers of the other installs from a folder of the same path.
	Siblings []string
	// ForceConflicts takes fields over from other managers.
	ForceConflicts bool
	// LikeHelm is for the objects of a chart. It acts as in Options, and leaves preexisting objects as they are.
	LikeHelm bool
	// BeforeOverwrite is called before ForceConflicts changes a preexisting object, so that the change can be undone.
	BeforeOverwrite func(ctx context.Context, object manifest.Object, before, after *unstructured.Unstructured) error
}

// Result says what became of an object that was applied.
type Result struct {
	UID types.UID
	// Changed is set if the object was created, or differs from what it was.
	Changed bool
}

// Apply creates or updates an object. It tries again while the cluster refuses for a reason that may pass.
func (a Applier) Apply(ctx context.Context, object manifest.Object) (Result, error) {
	client, _, err := a.Scope.Resolve(ctx, object)
	if err != nil {
		return Result{}, err
	}
	ctx = kube.WithWarnings(ctx, func(text string) { a.Scope.Progress.ServerWarning(object, text) })
	var before, after *unstructured.Unstructured
	var lastRefusal error
	err = kube.Poll(ctx, func() (bool, error) {
		var err error
		before, after, err = a.readAndSend(ctx, client, object)
		if err != nil && isRetriable(err) {
			lastRefusal = err
			a.Scope.Progress.WaitingFor("%s: %v", object, err)
			return false, nil
		}
		return true, err
	})
	if err == nil {
		return Result{UID: after.GetUID(), Changed: before == nil || Differs(before, after)}, nil
	}
	if _, isConflict := errors.AsType[fieldConflictError](err); isConflict {
		return Result{}, err
	}
	if lastRefusal != nil && ctx.Err() != nil {
		return Result{}, &progress.NotReadyError{Object: object, State: lastRefusal.Error(), Cause: err}
	}
	return Result{}, explainRefusal(object, before != nil, err)
}

// readAndSend takes an object for missing only if the cluster says that it is.
func (a Applier) readAndSend(
	ctx context.Context, client dynamic.ResourceInterface, object manifest.Object,
) (before, after *unstructured.Unstructured, err error) {
	before, err = client.Get(ctx, object.GetName(), metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		before = nil
	} else if err != nil {
		return nil, nil, err
	}
	after, err = a.send(ctx, client, object, before)
	return before, after, err
}

// send applies an object once. It writes to a preexisting object only if that changes something.
func (a Applier) send(
	ctx context.Context, client dynamic.ResourceInterface, object manifest.Object, before *unstructured.Unstructured,
) (*unstructured.Unstructured, error) {
	DropPlaceholders(object, before != nil)
	options := Options{
		ApplyOptions: metav1.ApplyOptions{FieldManager: Manager, Force: a.ForceConflicts},
		LikeHelm:     a.LikeHelm,
		Overrule:     OwnManagers,
	}
	sendWith := func(options Options) (*unstructured.Unstructured, error) {
		after, err := Object(ctx, client, object.Unstructured, before, options)
		return after, describeConflict(object, err)
	}
	if !object.Preexisting || before == nil {
		return sendWith(options)
	}
	if a.LikeHelm {
		return before, nil // Helm leaves a CRD or namespace that is already there.
	}
	options.FieldManager = a.Owner
	options.Overrule = a.Siblings
	dryRun := options
	dryRun.DryRun = []string{metav1.DryRunAll}
	after, err := sendWith(dryRun)
	if err != nil {
		return nil, err
	}
	if !Differs(before, after) {
		if a.hasSiblingsFields(before) {
			return sendWith(options) // They would otherwise go when the sibling does.
		}
		return after, nil
	}
	if a.ForceConflicts {
		if err := a.BeforeOverwrite(ctx, object, before, after); err != nil {
			return nil, err
		}
	}
	return sendWith(options)
}

func (a Applier) hasSiblingsFields(live *unstructured.Unstructured) bool {
	return slices.ContainsFunc(live.GetManagedFields(), func(fields metav1.ManagedFieldsEntry) bool {
		return slices.Contains(a.Siblings, fields.Manager)
	})
}

// Differs compares two states of an object. Of the metadata only labels and annotations count.
// The status does not, since a controller may write it at any moment.
func Differs(before, after *unstructured.Unstructured) bool {
	compared := func(object *unstructured.Unstructured) map[string]any {
		fields := maps.Clone(object.Object)
		fields["status"] = nil
		fields["metadata"] = []any{object.GetLabels(), object.GetAnnotations()}
		return fields
	}
	return !reflect.DeepEqual(compared(before), compared(after))
}
