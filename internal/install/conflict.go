package install

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/dynamic"

	"github.com/seatrial/seatrial/internal/install/applier"
)

const conflictAdvice = "take the field out of the component, or pass --force-conflicts to take it over"

// send applies an object without taking fields from other managers. To one that
// was there before, it writes only if that adds something.
func (r *rollout) send(ctx context.Context, client dynamic.ResourceInterface, object Object, before *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	leaveToControllers(object, before != nil)
	options := applier.Options{
		ApplyOptions: metav1.ApplyOptions{FieldManager: fieldManager, Force: r.ForceConflicts},
		LikeHelm:     r.component.chart != nil,
		Overrule:     applier.OwnManagers,
	}
	if object.borrowed && before != nil && r.component.chart != nil {
		return before, nil // As Helm leaves a CRD or namespace that is there.
	}
	if object.borrowed && before != nil {
		// A manager for the project alone, so that giving its fields up spares another's.
		options.FieldManager, options.DryRun, options.Overrule = r.Owner, []string{metav1.DryRunAll}, nil
		after, err := applier.Apply(ctx, client, object.Unstructured, before, options)
		if err != nil || !differs(before, after) {
			return after, describeConflict(object, err)
		}
		if r.ForceConflicts {
			if err := r.rememberOriginal(ctx, object, before, after); err != nil {
				return nil, err
			}
		}
		options.DryRun = nil
	}
	after, err := applier.Apply(ctx, client, object.Unstructured, before, options)
	return after, describeConflict(object, err)
}

// fieldConflict is an apply that would change what another manager has set.
type fieldConflict struct{ error }

func describeConflict(object Object, err error) error {
	owners := applier.Conflicts(err)
	if len(owners) == 0 {
		return err
	}
	var fields []string
	for _, field := range slices.Sorted(maps.Keys(owners)) {
		fields = append(fields, fmt.Sprintf("%s, owned by %q", field, owners[field]))
	}
	return fieldConflict{fmt.Errorf("%s: %s has a conflict with another manager over %s; %s", object.At, object, strings.Join(fields, "; "), conflictAdvice)}
}

// leaveToControllers drops the placeholders that manifests have for what a controller fills in.
func leaveToControllers(object Object, exists bool) {
	if object.is("ClusterRole.rbac.authorization.k8s.io") && object.Object["aggregationRule"] != nil {
		delete(object.Object, "rules")
	}
	holders := []any{object.Object["spec"], nestedValue(object.Object, "spec", "conversion", "webhook", "clientConfig")}
	for _, hook := range items(object.Object, "webhooks") {
		holders = append(holders, hook["clientConfig"])
	}
	for _, holder := range holders {
		fields, _ := holder.(map[string]any)
		bundle, _ := fields["caBundle"].(string)
		if object.is(kindCRD, kindMutating, kindValidating, kindAPIService) && (isPlaceholder(bundle) || exists && object.needsCertManager()) {
			delete(fields, "caBundle")
		}
	}
}
