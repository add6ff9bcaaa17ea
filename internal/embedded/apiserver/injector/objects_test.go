package injector

import (
	"testing"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
)

// CRDs are stored as v1beta1, which is not served.
func TestAnObjectIsTracedInAVersionThatIsServed(t *testing.T) {
	fields := fieldsOf(&apiextensions.CustomResourceDefinition{}, apiextensions.GroupName)
	if got := fields["apiVersion"]; got != "apiextensions.k8s.io/v1" {
		t.Errorf("got %v", got)
	}
}
