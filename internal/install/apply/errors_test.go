package apply

import (
	"errors"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/seatrial/seatrial/internal/install/manifest/manifesttest"
)

func TestAConflictNamesItsFieldsAndManagers(t *testing.T) {
	refusal := conflictError([]metav1.StatusCause{
		conflictWith("hpa", fieldpath.MakePathOrDie("spec", "replicas")), conflictWith("kubectl", fieldpath.MakePathOrDie("data", "a")),
	})
	got := describeConflict(manifesttest.One(t, "{apiVersion: a/v1, kind: Thing, metadata: {name: x}}"), refusal)
	const want = `f.yaml:1:1: Thing x has a conflict with another manager over data.a, owned by "kubectl"; spec.replicas, owned by "hpa"; `
	if got.Error() != want+ConflictAdvice || isRetriable(got) {
		t.Errorf("got %v, retriable: %t", got, isRetriable(got))
	}
}

func TestOnlyRefusalsAboutTheClustersStateAreRetried(t *testing.T) {
	for err, want := range map[error]bool{
		apierrors.NewTooManyRequests("busy", 1):                                    true,
		apierrors.NewInternalError(errors.New(`failed calling webhook "h": EOF`)):  true,
		apierrors.NewInternalError(errors.New(".spec.typo: field not declared")):   false,
		apierrors.NewBadRequest(`admission webhook "h" denied the request: never`): false,
	} {
		if got := isRetriable(err); got != want {
			t.Errorf("%v: got %t", err, got)
		}
	}
}

func TestAnImmutableFieldOfAnExistingObjectGetsAdvice(t *testing.T) {
	thing := manifesttest.One(t, "{apiVersion: a/v1, kind: Thing}")
	refusal := apierrors.NewInvalid(schema.GroupKind{}, "x", field.ErrorList{field.Invalid(field.NewPath("spec"), 1, "field is immutable")})
	for _, exists := range []bool{true, false} {
		if got := explainRefusal(thing, exists, refusal); strings.Contains(got.Error(), "delete the object") != exists {
			t.Errorf("exists: %t, got %v", exists, got)
		}
	}
}
