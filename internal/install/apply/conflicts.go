package apply

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/dynamic"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
)

// scaler is the manager that a conflict names for whoever scaled an object to 0. The API server does not record it.
const scaler = "scale subresource"

var conflictMessage = regexp.MustCompile(`conflict with "([^"]*)"`)

// conflicts returns the manager of each field that an apply could not set.
func conflicts(err error) map[string]string {
	managers := map[string]string{}
	refusal, isRefusal := errors.AsType[*apierrors.StatusError](err)
	if !isRefusal || refusal.ErrStatus.Details == nil {
		return managers
	}
	for _, cause := range refusal.ErrStatus.Details.Causes {
		if manager := conflictMessage.FindStringSubmatch(cause.Message); manager != nil {
			managers[strings.TrimPrefix(cause.Field, ".")] = manager[1]
		}
	}
	return managers
}

func conflictWith(manager string, path fieldpath.Path) metav1.StatusCause {
	message := fmt.Sprintf("conflict with %q", manager)
	return metav1.StatusCause{Type: metav1.CauseTypeFieldManagerConflict, Message: message, Field: path.String()}
}

func conflictError(causes []metav1.StatusCause) error {
	if len(causes) == 0 {
		return nil
	}
	var parts []string
	for _, cause := range causes {
		parts = append(parts, cause.Message+": "+cause.Field)
	}
	return apierrors.NewApplyConflict(causes, "Apply failed with "+strings.Join(parts, "; "))
}

// checkTakenFields reports the fields that an update would take from other managers.
func checkTakenFields(before, after *unstructured.Unstructured, manager string) error {
	ours := fieldsOf(after, func(entry metav1.ManagedFieldsEntry) bool { return entry.Manager == manager })
	var causes []metav1.StatusCause
	seen := map[string]bool{manager: true}
	for _, other := range before.GetManagedFields() {
		if seen[other.Manager] {
			continue
		}
		seen[other.Manager] = true
		isOthers := func(entry metav1.ManagedFieldsEntry) bool { return entry.Manager == other.Manager }
		fieldsOf(before, isOthers).Difference(fieldsOf(after, isOthers)).Intersection(ours).Leaves().Iterate(func(path fieldpath.Path) {
			causes = append(causes, conflictWith(other.Manager, path))
		})
	}
	return conflictError(causes)
}

// checkScaledToZero finds the conflict that the API server misses. A Scale omits
// replicas that are 0, so scaling to 0 leaves the field with no manager at all.
func checkScaledToZero(ctx context.Context, client dynamic.ResourceInterface, wanted, live *unstructured.Unstructured) error {
	liveSpec, _ := live.Object["spec"].(map[string]any)
	wantedSpec, _ := wanted.Object["spec"].(map[string]any)
	// A custom resource may keep its replicas in any field of its spec.
	if _, found := liveSpec["replicas"]; found {
		wantedSpec = map[string]any{"replicas": wantedSpec["replicas"]}
	}
	zeros := raisedZeros(fieldpath.MakePathOrDie("spec"), liveSpec, wantedSpec)
	if len(zeros) == 0 {
		return nil
	}
	owned := fieldsOf(live, func(metav1.ManagedFieldsEntry) bool { return true })
	zeros = slices.DeleteFunc(zeros, owned.Has)
	if len(zeros) == 0 {
		return nil
	}
	scale, err := client.Get(ctx, live.GetName(), metav1.GetOptions{}, "scale")
	if apierrors.IsNotFound(err) || apierrors.IsForbidden(err) {
		return nil
	}
	if err != nil {
		return err
	}
	if replicas, _, _ := unstructured.NestedInt64(scale.Object, "spec", "replicas"); replicas != 0 {
		return nil
	}
	var causes []metav1.StatusCause
	for _, path := range zeros {
		causes = append(causes, conflictWith(scaler, path))
	}
	return conflictError(causes)
}

// raisedZeros returns the fields that are 0 and are wanted to be more.
func raisedZeros(at fieldpath.Path, live, wanted map[string]any) []fieldpath.Path {
	var paths []fieldpath.Path
	for key, next := range wanted {
		path := append(at.Copy(), fieldpath.FieldNameElement(key))
		switch next := next.(type) {
		case map[string]any:
			inner, _ := live[key].(map[string]any)
			paths = append(paths, raisedZeros(path, inner, next)...)
		case int64:
			if next > 0 && live[key] == int64(0) {
				paths = append(paths, path)
			}
		}
	}
	return paths
}
