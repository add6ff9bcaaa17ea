package evidence

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/seatrial/seatrial/internal/suite"
)

func TestABlockedOwnerIsFoundInALogAlone(t *testing.T) {
	const line = `ERROR Reconciler error {"namespace": "shop", "error": "configmaps \"a\" is forbidden: cannot set blockOwnerDeletion if an ownerReference refers to a resource you can't set finalizers on: , <nil>"}` + "\n"
	operator := loggedPod{Pod: &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "ops", Name: "operator"}}, logs: map[string]string{"main": line + line}}
	causesIn := func(namespace string) []string {
		return new(Collector).refusals(t.Context(), &snapshot{FailureContext: suite.FailureContext{Namespace: namespace}, components: []loggedPod{operator}})
	}
	if causes := causesIn("shop"); len(causes) != 1 || !strings.Contains(causes[0], "Pod ops/operator") || !strings.Contains(causes[0], "update on RESOURCE/finalizers") {
		t.Errorf("got %q", causes)
	}
	if causes := causesIn("another-test"); len(causes) > 0 {
		t.Errorf("another test got %q", causes)
	}
}
