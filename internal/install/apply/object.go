package apply

import (
	"context"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/util/csaupgrade"
	"k8s.io/client-go/util/retry"
)

// The field managers of seatrial's own writes.
const (
	// Manager applies manifests. Chainsaw tests write under this name too.
	Manager      = "seatrial"
	PatchManager = "seatrial-patch"
	// HelmManager is Helm's own, so that the user's helm can upgrade a release without conflicts.
	HelmManager = "helm"
)

// OwnManagers lists the field managers of seatrial's own writes.
var OwnManagers = []string{Manager, PatchManager, HelmManager}

// Options say how an object is applied.
type Options struct {
	metav1.ApplyOptions
	// LikeHelm makes an unknown field a warning, and leaves nulls to the API server.
	// kubectl refuses unknown fields and drops nulls.
	LikeHelm bool
	// Overrule lists the managers whose fields are taken over without Force.
	Overrule []string
}

// Object creates or updates an object, and falls back to a client-side merge where
// server-side apply is stricter than that. live is the object in the cluster, or nil.
// Conflicts with other managers are reported as the API server reports them.
func Object(
	ctx context.Context, client dynamic.ResourceInterface, object, live *unstructured.Unstructured, options Options,
) (*unstructured.Unstructured, error) {
	object = object.DeepCopy()
	// An object that was saved from a cluster has these.
	for _, field := range []string{"managedFields", "resourceVersion", "uid", "selfLink", "creationTimestamp", "generation"} {
		unstructured.RemoveNestedField(object.Object, "metadata", field)
	}
	if live != nil && !options.Force {
		dropReplacedPlaceholders(object, live, options)
		if err := checkScaledToZero(ctx, client, object, live); err != nil {
			return nil, err
		}
	}
	applied, err := send(ctx, client, object, live != nil, options)
	if options.overrules(conflicts(err)) {
		options.Force = true
		return send(ctx, client, object, live != nil, options)
	}
	return applied, err
}

func (o Options) overrules(managers map[string]string) bool {
	for _, manager := range managers {
		if !slices.Contains(o.Overrule, manager) {
			return false
		}
	}
	return len(managers) > 0
}

func send(
	ctx context.Context, client dynamic.ResourceInterface, object *unstructured.Unstructured, exists bool, options Options,
) (*unstructured.Unstructured, error) {
	applied, err := client.Apply(ctx, object.GetName(), options.toSend(object), options.ApplyOptions)
	if !clientSideMayAccept(err, exists, object) {
		return applied, err
	}
	// A controller may write between our read and our write.
	err = retry.OnError(retry.DefaultBackoff, isRace, func() error {
		applied, err = applyClientSide(ctx, client, object, options)
		return err
	})
	if err != nil || len(options.DryRun) > 0 {
		return applied, err
	}
	return ownAsApplied(ctx, client, applied, options.FieldManager)
}

func (o Options) toSend(object *unstructured.Unstructured) *unstructured.Unstructured {
	if o.LikeHelm {
		return object
	}
	return WithoutNulls(object)
}

// WithoutNulls returns a copy of an object without the keys whose value is null, as kubectl creates it.
func WithoutNulls(object *unstructured.Unstructured) *unstructured.Unstructured {
	object = object.DeepCopy()
	walkMaps(object.Object, func(fields map[string]any) {
		for key, value := range fields {
			if value == nil {
				delete(fields, key)
			}
		}
	})
	return object
}

func walkMaps(value any, visit func(map[string]any)) {
	switch value := value.(type) {
	case map[string]any:
		visit(value)
		for _, child := range value {
			walkMaps(child, visit)
		}
	case []any:
		for _, item := range value {
			walkMaps(item, visit)
		}
	}
}

// clientSideMayAccept recognises the refusals that are peculiar to server-side apply. It takes no
// unknown field, and no list whose keys are repeated or missing. It does not remove a default
// that no longer fits, nor a field that is set to null.
func clientSideMayAccept(err error, exists bool, object *unstructured.Unstructured) bool {
	if err == nil {
		return false
	}
	// The API server gives these no reason of their own.
	if strings.Contains(err.Error(), "failed to create typed patch object") {
		return true
	}
	hasNull := false
	walkMaps(object.Object, func(fields map[string]any) {
		for _, value := range fields {
			hasNull = hasNull || value == nil
		}
	})
	return apierrors.IsInvalid(err) && (exists || hasNull)
}

func isRace(err error) bool {
	isFieldConflict := apierrors.HasStatusCause(err, metav1.CauseTypeFieldManagerConflict)
	return apierrors.IsAlreadyExists(err) || apierrors.IsConflict(err) && !isFieldConflict
}

// applyClientSide merges the object itself, and writes the result with a create or an update.
func applyClientSide(
	ctx context.Context, client dynamic.ResourceInterface, object *unstructured.Unstructured, options Options,
) (*unstructured.Unstructured, error) {
	validation := metav1.FieldValidationStrict
	if options.LikeHelm {
		validation = metav1.FieldValidationWarn
	}
	live, err := client.Get(ctx, object.GetName(), metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		create := metav1.CreateOptions{FieldManager: options.FieldManager, FieldValidation: validation, DryRun: options.DryRun}
		return client.Create(ctx, options.toSend(object), create)
	}
	if err != nil {
		return nil, err
	}
	merged := merge(live, object, options)
	update := metav1.UpdateOptions{FieldManager: options.FieldManager, FieldValidation: validation, DryRun: []string{metav1.DryRunAll}}
	if !options.Force {
		trial, err := client.Update(ctx, merged, update)
		if err != nil {
			return nil, err
		}
		if err := checkTakenFields(live, trial, options.FieldManager); err != nil {
			return nil, err
		}
	}
	update.DryRun = options.DryRun
	return client.Update(ctx, merged, update)
}

// ownAsApplied records what a manager has just created or updated as applied by it,
// so that a later server-side apply removes the fields that have left the object.
func ownAsApplied(
	ctx context.Context, client dynamic.ResourceInterface, object *unstructured.Unstructured, manager string,
) (*unstructured.Unstructured, error) {
	for {
		patch, err := csaupgrade.UpgradeManagedFieldsPatch(object, sets.New(manager), manager)
		if err != nil || patch == nil {
			return object, err
		}
		patched, err := client.Patch(ctx, object.GetName(), types.JSONPatchType, patch, metav1.PatchOptions{FieldManager: manager})
		switch {
		case err == nil:
			return patched, nil
		case ctx.Err() != nil:
			return nil, err
		case !apierrors.IsConflict(err):
			// A webhook may refuse updates. The object itself is as it should be.
			return object, nil
		}
		if object, err = client.Get(ctx, object.GetName(), metav1.GetOptions{}); err != nil {
			return nil, err
		}
	}
}
