package fastpath

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apiserver/pkg/admission"
)

func track(ctx context.Context, t *testing.T, tracker *NamespaceTracker, operation admission.Operation, namespace, resource, sub string) {
	t.Helper()
	gvr := schema.GroupVersionResource{Version: "v1", Resource: resource}
	request := admission.NewAttributesRecord(nil, nil, schema.GroupVersionKind{}, namespace, "one", gvr, sub, operation, nil, false, nil)
	if err := admission.NewChainHandler(tracker).Admit(ctx, request, nil); err != nil {
		t.Fatal(err)
	}
}

// A creation that a slow webhook holds up would otherwise outlive its namespace.
func TestANamespaceIsIncompleteWhileAnObjectIsBeingCreated(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var tracker NamespaceTracker
		request, finish := context.WithCancel(t.Context())
		track(request, t, &tracker, admission.Create, "busy", "secrets", "")
		if _, complete := tracker.resourcesIn("busy"); complete {
			t.Error("it is complete during the request")
		}
		if held, complete := tracker.resourcesIn("other"); len(held) > 0 || !complete {
			t.Errorf("another namespace holds %v, complete %t", held, complete)
		}
		finish()
		synctest.Wait()
		want := sets.New(schema.GroupResource{Resource: "secrets"})
		if held, complete := tracker.resourcesIn("busy"); !held.Equal(want) || !complete {
			t.Errorf("after the request it holds %v, complete %t", held, complete)
		}
	})
}

func TestOnlyANamespaceThatIsGoneAndQuietIsForgotten(t *testing.T) {
	var tracker NamespaceTracker
	for _, name := range []string{"gone", "there", "made again"} {
		track(t.Context(), t, &tracker, admission.Update, name, "secrets", "")
	}
	track(t.Context(), t, &tracker, admission.Create, "in flight", "secrets", "")
	err := tracker.forgetDeleted(func() (sets.Set[string], error) {
		track(t.Context(), t, &tracker, admission.Update, "made again", "secrets", "")
		track(t.Context(), t, &tracker, admission.Update, "new", "secrets", "")
		return sets.New("there"), nil
	})
	if got := sets.KeySet(tracker.namespaces); err != nil || !got.Equal(sets.New("there", "made again", "in flight", "new")) {
		t.Errorf("it keeps %v, with the error %v", sets.List(got), err)
	}
}

func TestOnlyRequestsThatCanStoreAnObjectAreTracked(t *testing.T) {
	var tracker NamespaceTracker
	track(t.Context(), t, &tracker, admission.Update, "one", "endpoints", "")
	track(t.Context(), t, &tracker, admission.Delete, "one", "secrets", "")
	track(t.Context(), t, &tracker, admission.Create, "one", "serviceaccounts", "token")
	track(t.Context(), t, &tracker, admission.Create, "one", "namespaces", "")
	want := sets.New(schema.GroupResource{Resource: "endpoints"})
	if held, complete := tracker.resourcesIn("one"); !held.Equal(want) || !complete {
		t.Errorf("it holds %v, complete %t", held, complete)
	}
}

func TestACRDIsBackdatedOnlyAsItBecomesEstablished(t *testing.T) {
	now := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	crd := func(status apiextensions.ConditionStatus) *apiextensions.CustomResourceDefinition {
		var crd apiextensions.CustomResourceDefinition
		crd.Status.Conditions = []apiextensions.CustomResourceDefinitionCondition{
			{Type: apiextensions.Established, Status: status, LastTransitionTime: metav1.NewTime(now)},
		}
		return &crd
	}
	for _, test := range []struct {
		before runtime.Object
		after  apiextensions.ConditionStatus
		want   time.Duration
	}{
		{crd("False"), "True", 2 * time.Second},
		{&apiextensions.CustomResourceDefinition{}, "True", 2 * time.Second},
		{crd("True"), "True", 0},
		{crd("False"), "False", 0},
		{nil, "True", 0},
	} {
		after := crd(test.after)
		request := admission.NewAttributesRecord(
			after, test.before, schema.GroupVersionKind{}, "", "things", crds, "status", admission.Update, nil, false, nil)
		if err := admission.NewChainHandler(CRDBackdater{}).Admit(t.Context(), request, nil); err != nil {
			t.Fatal(err)
		}
		if got := now.Sub(after.Status.Conditions[0].LastTransitionTime.Time); got != test.want {
			t.Errorf("from %v to %s, it is dated back by %v, want %v", test.before, test.after, got, test.want)
		}
	}
}
