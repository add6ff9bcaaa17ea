package addons

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes/fake"
	"k8s.io/client-go/tools/record"
)

// withFakeCluster returns add-ons whose informers do not run, so that a test fills their stores and calls each sync itself.
func withFakeCluster(objects ...runtime.Object) *addons {
	client := fake.NewSimpleClientset(objects...)
	return &addons{client: client, informers: informers.NewSharedInformerFactory(client, 0), events: record.NewFakeRecorder(100)}
}

// takeEvents returns the events that were sent since the last call, one on each line.
func takeEvents(a *addons) string {
	events := a.events.(*record.FakeRecorder).Events
	var lines []string
	for len(events) > 0 {
		lines = append(lines, <-events)
	}
	return strings.Join(lines, "\n")
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestAControllerTriesAgainAfterAnError(t *testing.T) {
	a := withFakeCluster(&corev1.Service{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "web"}})
	calls := 0
	succeeded := make(chan string)
	_, err := startController(t.Context(), a.informers.Core().V1().Services().Informer(), func(_ context.Context, s *corev1.Service) error {
		calls++
		if calls == 1 {
			return apierrors.NewConflict(corev1.Resource("services"), s.Name, errors.New("stale"))
		}
		succeeded <- fmt.Sprint(s.Name, " on call ", calls)
		return nil
	})
	must(t, err)
	a.informers.StartWithContext(t.Context())
	if got := <-succeeded; got != "web on call 2" {
		t.Errorf("got %s", got)
	}
}
