//go:build !quick

package certmanager_test

import (
	"bytes"
	"testing"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apiregistrationv1 "k8s.io/kube-aggregator/pkg/apis/apiregistration/v1"
)

// Nothing here is ever called: the webhooks have no rules, and the Service does not exist.
const (
	webhookConfiguration = `{apiVersion: admissionregistration.k8s.io/v1, kind: %s, metadata: {name: injected, annotations: {%s}},
		webhooks: [{name: injected.example.com, sideEffects: None, admissionReviewVersions: [v1],
			clientConfig: {service: {namespace: default, name: absent}}}]}`
	convertedCRD = `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition,
		metadata: {name: widgets.example.com, annotations: {%s}},
		spec: {group: example.com, scope: Cluster, names: {kind: Widget, plural: widgets},
			versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}],
			conversion: {strategy: Webhook,
				webhook: {conversionReviewVersions: [v1], clientConfig: {service: {namespace: default, name: absent}}}}}}`
	apiService = `{apiVersion: apiregistration.k8s.io/v1, kind: APIService, metadata: {name: v1.injected.example.com, annotations: {%s}},
		spec: {group: injected.example.com, version: v1, groupPriorityMinimum: 100, versionPriority: 1,
			service: {namespace: default, name: absent}}}`
)

func TestCAIsInjectedIntoEveryKindAndFollowsReissue(t *testing.T) {
	f := started(t)
	annotation := "cert-manager.io/inject-ca-from: " + f.namespace + "/server"
	mutating := f.apply(webhookConfiguration, "MutatingWebhookConfiguration", annotation)
	validating := f.apply(webhookConfiguration, "ValidatingWebhookConfiguration", annotation)
	crd := f.apply(convertedCRD, annotation)
	service := f.apply(apiService, annotation)
	awaitEverywhere := func(ca []byte) {
		t.Helper()
		if len(ca) == 0 {
			t.Fatal("the Secret has no ca.crt")
		}
		await(f, mutating, func(c *admissionv1.MutatingWebhookConfiguration) bool {
			return bytes.Contains(c.Webhooks[0].ClientConfig.CABundle, ca)
		})
		await(f, validating, func(c *admissionv1.ValidatingWebhookConfiguration) bool {
			return bytes.Contains(c.Webhooks[0].ClientConfig.CABundle, ca)
		})
		await(f, crd, func(c *apiextensionsv1.CustomResourceDefinition) bool {
			return bytes.Contains(c.Spec.Conversion.Webhook.ClientConfig.CABundle, ca)
		})
		await(f, service, func(s *apiregistrationv1.APIService) bool { return bytes.Contains(s.Spec.CABundle, ca) })
	}

	f.issuer("Issuer", "self", "selfSigned: {}")
	certificate := f.certificate("server", "issuerRef: {name: self}")
	first := f.issued(certificate, 1)
	awaitEverywhere(first.Data["ca.crt"])
	awaitEverywhere(f.reissued(certificate, first).Data["ca.crt"])
}

func TestCAIsInjectedFromASecretOrTheAPIServer(t *testing.T) {
	f := started(t)
	annotation := "cert-manager.io/inject-ca-from-secret: " + f.namespace + "/server"
	fromSecret := f.apply(webhookConfiguration, "MutatingWebhookConfiguration", annotation)
	fromAPIServer := f.apply(webhookConfiguration, "ValidatingWebhookConfiguration", `cert-manager.io/inject-apiserver-ca: "true"`)
	f.issuer("Issuer", "self", "selfSigned: {}")
	secret := f.issued(f.certificate("server",
		`issuerRef: {name: self}, secretTemplate: {annotations: {cert-manager.io/allow-direct-injection: "true"}}`), 1)

	mutating := await(f, fromSecret, func(c *admissionv1.MutatingWebhookConfiguration) bool {
		return len(c.Webhooks[0].ClientConfig.CABundle) > 0
	})
	f.verify(secret, mutating.Webhooks[0].ClientConfig.CABundle)
	validating := await(f, fromAPIServer, func(c *admissionv1.ValidatingWebhookConfiguration) bool {
		return len(c.Webhooks[0].ClientConfig.CABundle) > 0
	})
	if !bytes.Equal(validating.Webhooks[0].ClientConfig.CABundle, f.client.REST.CAData) {
		t.Error("the bundle is not the API server's CA")
	}
}
