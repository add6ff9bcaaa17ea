package fastpath

import (
	"context"
	"testing"
	"testing/synctest"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/admission"
)

// A creation that a slow webhook holds up would otherwise outlive its namespace.
func TestANamespaceIsNotCountedWhileAnObjectArrives(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var census Census
		secrets := schema.GroupVersionResource{Version: "v1", Resource: "secrets"}
		request, answered := context.WithCancel(t.Context())
		asked := admission.NewAttributesRecord(nil, nil, schema.GroupVersionKind{}, "busy", "one", secrets, "", admission.Create, nil, false, nil)
		if err := census.Admit(request, asked, nil); err != nil {
			t.Fatal(err)
		}
		if _, complete := census.of("busy"); complete {
			t.Error("the count is complete during the request")
		}
		if held, complete := census.of("other"); len(held) > 0 || !complete {
			t.Errorf("another namespace holds %v, complete %t", held, complete)
		}
		answered()
		synctest.Wait()
		if held, complete := census.of("busy"); len(held) != 1 || !held[secrets.GroupResource()] || !complete {
			t.Errorf("after the request it holds %v, complete %t", held, complete)
		}
	})
}
