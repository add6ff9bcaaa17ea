package manifests

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
)

func TestWebhookSharesNoNameWithTheStandAloneOne(t *testing.T) {
	// YAML would read this namespace as a number.
	const namespace = "123"
	webhook := NewWebhook(namespace, "example.com/image")
	registration := Registration(namespace, "operator", Intercepting)
	objects := append(slices.Clone(webhook.Certificates), webhook.ServiceAccount, webhook.Service, webhook.Deployment, registration)
	for _, object := range objects {
		text, err := object.MarshalJSON()
		if err != nil {
			t.Fatal(err)
		}
		hasBaseName := strings.Contains(string(text), "peer-pods-webhook") || strings.Contains(string(text), "webhook-server-cert")
		if hasBaseName || !strings.HasPrefix(object.GetName(), WebhookName) {
			t.Errorf("not renamed: %s", text)
		}
		if want := object != registration; (object.GetNamespace() == namespace) != want {
			t.Errorf("%s has the namespace %q", object.GetKind(), object.GetNamespace())
		}
	}
	if diff := cmp.Diff([]string{"peerpodconfig-webhook-ca", "peerpodconfig-webhook-cert"}, webhook.Secrets); diff != "" {
		t.Errorf("the Secrets differ from those that the operator's role names (-want +got):\n%s", diff)
	}
	edit(webhook.Deployment, func(deployment *appsv1.Deployment) {
		if got := deployment.Spec.Template.Spec.Containers[0].Image; got != "example.com/image" {
			t.Errorf("got the image %q", got)
		}
	})
}

func TestWebhookExemptsEachNamespaceOnce(t *testing.T) {
	for operator, want := range map[string][]string{
		"operator": {"team", "kube-system", "operator"},
		"team":     {"team", "kube-system"},
	} {
		edit(Registration("team", operator, Intercepting), func(registration *admissionv1.MutatingWebhookConfiguration) {
			if diff := cmp.Diff(want, registration.Webhooks[0].NamespaceSelector.MatchExpressions[0].Values); diff != "" {
				t.Errorf("with the operator in %s (-want +got):\n%s", operator, diff)
			}
		})
	}
}
