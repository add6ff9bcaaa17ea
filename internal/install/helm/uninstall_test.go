package helm

import (
	"errors"
	"fmt"
	"testing"

	helmkube "helm.sh/helm/v4/pkg/kube"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// fakeDeleter answers each Delete with the next of its errors.
type fakeDeleter struct {
	kubeClient
	answers []error
}

func (f *fakeDeleter) Delete(helmkube.ResourceList, metav1.DeletionPropagation) (*helmkube.Result, []error) {
	answer := f.answers[0]
	f.answers = f.answers[1:]
	if answer == nil {
		return &helmkube.Result{}, nil
	}
	return nil, []error{answer}
}

func TestADeletionIsRepeatedOrExplained(t *testing.T) {
	busy := apierrors.NewTooManyRequests("busy", 1)
	denied := apierrors.NewForbidden(schema.GroupResource{Resource: "configmaps"}, "a", errors.New("it is protected"))
	for want, answers := range map[string][]error{
		"<nil>": {busy, errors.New("connection reset"), nil},
		`1 of its 2 objects could not be deleted: configmaps "a" is forbidden: it is protected`: {busy, denied},
	} {
		fake := &fakeDeleter{answers: answers}
		client := &deletingClient{kubeClient: fake, ctx: t.Context()}
		client.Delete(make(helmkube.ResourceList, 2), metav1.DeletePropagationForeground)
		if fmt.Sprint(client.failure) != want || len(fake.answers) > 0 {
			t.Errorf("got %v with %d answers left, want %s", client.failure, len(fake.answers), want)
		}
	}
}
