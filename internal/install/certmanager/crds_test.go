package certmanager

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

func TestCRDs(t *testing.T) {
	objects, err := CRDs()
	if err != nil {
		t.Fatal(err)
	}
	scopes := map[string]apiextensionsv1.ResourceScope{}
	for _, object := range objects {
		var crd apiextensionsv1.CustomResourceDefinition
		if err := runtime.DefaultUnstructuredConverter.FromUnstructuredWithValidation(object.Object, &crd, true); err != nil {
			t.Fatal(err)
		}
		scopes[crd.Name] = crd.Spec.Scope
		if version := crd.Spec.Versions[0]; version.Subresources == nil || version.Subresources.Status == nil {
			t.Errorf("%s has no status subresource, which the controllers write through", crd.Name)
		}
	}
	want := map[string]apiextensionsv1.ResourceScope{
		"certificaterequests.cert-manager.io": apiextensionsv1.NamespaceScoped,
		"certificates.cert-manager.io":        apiextensionsv1.NamespaceScoped,
		"clusterissuers.cert-manager.io":      apiextensionsv1.ClusterScoped,
		"issuers.cert-manager.io":             apiextensionsv1.NamespaceScoped,
	}
	if diff := cmp.Diff(want, scopes); diff != "" {
		t.Errorf("CRDs (-want +got):\n%s", diff)
	}
}
