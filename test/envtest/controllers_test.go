package envtest

import (
	"testing"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/discovery"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
)

// createNamespace returns when the controllers have given it a service account.
func createNamespace(t *testing.T, c client.Client, name string) *unstructured.Unstructured {
	t.Helper()
	namespace, account := object("v1", "Namespace", "", name), object("v1", "ServiceAccount", name, "default")
	check(t, c.Create(t.Context(), namespace))
	eventually(t, name+" has its account", func() bool { return get(t.Context(), c, account) == nil })
	return namespace
}

func TestTheChosenControllersRunOnTheChosenVersion(t *testing.T) {
	t.Parallel()
	environment := newEnvironment()
	c := start(t, environment, "--kubernetes=1.34", "--controllers=gc,namespace", "--controllers=serviceaccount-controller")
	ctx := t.Context()
	served, err := discovery.NewDiscoveryClientForConfigOrDie(environment.Config).ServerVersion()
	if err != nil || served.Minor != "34" {
		t.Errorf("the version is %v (%v)", served, err)
	}

	team := createNamespace(t, c, "team")
	_, err = envtest.InstallCRDs(environment.Config, envtest.CRDInstallOptions{
		CRDs: []*apiextensionsv1.CustomResourceDefinition{widgets()}, MaxTime: hangLimit,
	})
	check(t, err)
	owner, owned := object("example.com/v1", "Widget", "team", "owner"), object("v1", "ConfigMap", "team", "owned")
	check(t, c.Create(ctx, owner))
	owned.SetOwnerReferences([]metav1.OwnerReference{*metav1.NewControllerRef(owner, owner.GroupVersionKind())})
	check(t, c.Create(ctx, owned))
	check(t, c.Delete(ctx, owner))
	awaitGone(t, c, owned)
	if err := get(ctx, c, object("v1", "ConfigMap", "team", "kube-root-ca.crt")); !apierrors.IsNotFound(err) {
		t.Errorf("a controller that was not chosen has run: %v", err)
	}

	// The namespace is emptied also of what the running server has not seen being written.
	older := object("v1", "Secret", "team", "older")
	check(t, c.Create(ctx, older))
	check(t, environment.ControlPlane.APIServer.Stop())
	check(t, environment.ControlPlane.APIServer.Start())
	createNamespace(t, c, "later")
	check(t, c.Delete(ctx, team))
	awaitGone(t, c, team)
	if err := get(ctx, c, older); !apierrors.IsNotFound(err) {
		t.Errorf("an object has outlasted its namespace: %v", err)
	}
}
