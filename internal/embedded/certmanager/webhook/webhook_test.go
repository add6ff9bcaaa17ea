//go:build !quick

package webhook_test

import (
	"fmt"
	"strings"
	"testing"

	cmapi "github.com/cert-manager/cert-manager/pkg/apis/certmanager/v1"
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/client-go/kubernetes/fake"

	"github.com/seatrial/seatrial/internal/embedded/certmanager/webhook"
	manifests "github.com/seatrial/seatrial/internal/install/certmanager"
)

func webhookDeployment(scheduler string) []runtime.Object {
	deployment := &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Namespace: manifests.Namespace, Name: manifests.Webhook}}
	deployment.Spec.Template.Spec.SchedulerName = scheduler
	return []runtime.Object{deployment}
}

func TestOnlyTheBuiltInCertManagerIsValidatedFor(t *testing.T) {
	const refusal = `admission webhook "webhook.cert-manager.io" denied the request: spec.secretName: Required value`
	for name, c := range map[string]struct {
		installed  []runtime.Object
		secretName string
		want       string
	}{
		"valid":               {webhookDeployment(manifests.Scheduler), "tls", "<nil>"},
		"invalid":             {webhookDeployment(manifests.Scheduler), "", refusal},
		"no cert-manager":     {nil, "", "<nil>"},
		"a real cert-manager": {webhookDeployment("default-scheduler"), "", "<nil>"},
	} {
		kind := cmapi.SchemeGroupVersion.WithKind(cmapi.CertificateKind)
		certificate := &unstructured.Unstructured{Object: map[string]any{
			"spec": map[string]any{"secretName": c.secretName, "commonName": "a.example", "issuerRef": map[string]any{"name": "self"}},
		}}
		certificate.SetGroupVersionKind(kind)
		resource := cmapi.SchemeGroupVersion.WithResource("certificates")
		attributes := admission.NewAttributesRecord(certificate, nil, kind, "default", "a",
			resource, "", admission.Create, &metav1.CreateOptions{}, false, &user.DefaultInfo{})

		plugin := webhook.New(fake.NewClientset(c.installed...))
		err := plugin.Validate(t.Context(), attributes, admission.NewObjectInterfacesFromScheme(runtime.NewScheme()))
		if got := fmt.Sprint(err); !strings.HasPrefix(got, c.want) {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}
