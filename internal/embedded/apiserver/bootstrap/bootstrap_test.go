package bootstrap

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

func TestCreateRetriesWhatAStartingServerAnswers(t *testing.T) {
	roles := schema.GroupResource{Resource: "roles"}
	invalid := apierrors.NewBadRequest("no name")
	for _, test := range []struct {
		first, want error
		calls       int
	}{
		{nil, nil, 1},
		{apierrors.NewAlreadyExists(roles, "one"), nil, 1},
		{apierrors.NewNotFound(schema.GroupResource{Resource: "namespaces"}, "kube-system"), nil, 2},
		{apierrors.NewForbidden(roles, "one", errors.New("not yet ready to handle request")), nil, 2},
		{apierrors.NewServiceUnavailable("starting"), nil, 2},
		{invalid, invalid, 1},
	} {
		synctest.Test(t, func(t *testing.T) {
			calls := 0
			fakeCreate := func(_ context.Context, object string, _ metav1.CreateOptions) (string, error) {
				calls++
				if calls == 1 {
					return "", test.first
				}
				return object, nil
			}
			if err := Create(t.Context(), fakeCreate, "one"); !errors.Is(err, test.want) || calls != test.calls {
				t.Errorf("after %v: got %v with %d calls, want %v with %d", test.first, err, calls, test.want, test.calls)
			}
		})
	}
}
