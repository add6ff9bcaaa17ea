package apply

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/seatrial/seatrial/internal/install/manifest"
)

// isRetriable reports whether a refusal is about the cluster's state and not the
// object. Not every server error is: an unknown field gives one too.
func isRetriable(err error) bool {
	isBusy := apierrors.IsTooManyRequests(err) || apierrors.IsServiceUnavailable(err) || apierrors.IsServerTimeout(err)
	isEarly := mentions(err, "failed calling webhook", "conversion webhook", "error looking up service account")
	return isBusy || isEarly || apierrors.IsConflict(err)
}

// mentions is for the API server's refusals that have no reason of their own.
func mentions(err error, phrases ...string) bool {
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(err.Error(), phrase) })
}

// explainRefusal adds the object's place and, where it is known, what to do.
func explainRefusal(object manifest.Object, exists bool, err error) error {
	switch {
	case apierrors.IsNotFound(err) && mentions(err, "namespaces "):
		return fmt.Errorf("%s: %s is in a namespace that does not exist; add the Namespace to the manifests", object.At, object)
	case apierrors.IsInvalid(err) && exists && mentions(err, "immutable", "updates to"):
		return fmt.Errorf("%s: %w; delete the object, or run `seatrial down`", object.At, err)
	}
	return fmt.Errorf("%s: the cluster refused %s: %w", object.At, object, err)
}

// fieldConflictError is an apply that would change what another manager has set.
type fieldConflictError struct{ error }

// describeConflict names the fields and their managers. It returns any other error as it is.
func describeConflict(object manifest.Object, err error) error {
	managers := conflicts(err)
	if len(managers) == 0 {
		return err
	}
	var fields []string
	for _, field := range slices.Sorted(maps.Keys(managers)) {
		fields = append(fields, fmt.Sprintf("%s, owned by %q", field, managers[field]))
	}
	const format = "%s: %s has a conflict with another manager over %s; %s"
	return fieldConflictError{fmt.Errorf(format, object.At, object, strings.Join(fields, "; "), ConflictAdvice)}
}
