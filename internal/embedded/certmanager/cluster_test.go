//go:build !quick

package certmanager_test

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"testing"
	"time"

	cmapi "github.com/cert-manager/cert-manager/pkg/apis/certmanager/v1"
	corev1 "k8s.io/api/core/v1"
	apiextensionshelpers "k8s.io/apiextensions-apiserver/pkg/apihelpers"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/yaml"

	"github.com/seatrial/seatrial/internal/clustertest"
	"github.com/seatrial/seatrial/internal/embedded/certmanager"
	definitions "github.com/seatrial/seatrial/internal/install/certmanager"
	"github.com/seatrial/seatrial/internal/kube"
)

// hangTimeout only bounds a wait that would never end.
const hangTimeout = time.Minute

func TestMain(m *testing.M) { clustertest.Main(m) }

// fixture is a fresh namespace on a cluster that has cert-manager's objects, and so its webhook.
type fixture struct {
	*testing.T
	client    *kube.Client
	namespace string
}

func newFixture(t *testing.T) fixture {
	cluster := clustertest.Shared(t)
	f := fixture{T: t, client: cluster.Client, namespace: cluster.Namespace(t)}
	crds, err := definitions.CRDs()
	if err != nil {
		t.Fatal(err)
	}
	for _, crd := range crds {
		await(f, f.applyObject(crd), func(crd *apiextensionsv1.CustomResourceDefinition) bool {
			return apiextensionshelpers.IsCRDConditionTrue(crd, apiextensionsv1.Established)
		})
	}
	standIns, err := definitions.Placeholders()
	if err != nil {
		t.Fatal(err)
	}
	namespace := &unstructured.Unstructured{Object: map[string]any{"apiVersion": "v1", "kind": "Namespace"}}
	namespace.SetName(definitions.Namespace)
	f.applyObject(namespace)
	for _, object := range standIns {
		f.applyObject(object)
	}
	return f
}

// started returns a fixture on which cert-manager runs until the test ends.
func started(t *testing.T) fixture {
	f := newFixture(t)
	f.start()
	return f
}

func (f fixture) start() {
	ready, done := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(done)
		if err := certmanager.Run(f.Context(), f.client, func() { close(ready) }); err != nil {
			f.Errorf("Run: %v", err)
		}
	}()
	f.Cleanup(func() { <-done })
	select {
	case <-ready:
	case <-done:
		f.Fatal("Run returned before it was ready")
	}
}

// apply applies a manifest, by default in the fixture's namespace, and deletes it when the test ends.
func (f fixture) apply(format string, args ...any) kube.Query {
	f.Helper()
	object := &unstructured.Unstructured{}
	if err := yaml.Unmarshal(fmt.Appendf(nil, format, args...), object); err != nil {
		f.Fatal(err)
	}
	query := f.applyObject(object)
	f.Cleanup(func() { f.delete(query) })
	return query
}

func (f fixture) applyObject(object *unstructured.Unstructured) kube.Query {
	f.Helper()
	mapping, err := f.client.Mapping(f.Context(), object.GroupVersionKind())
	if err != nil {
		f.Fatal(err)
	}
	namespace := object.GetNamespace()
	if namespace == "" {
		namespace = f.namespace
	}
	options := metav1.ApplyOptions{FieldManager: "test"}
	applied, err := f.client.Resource(mapping, namespace).Apply(f.Context(), object.GetName(), object, options)
	if err != nil {
		f.Fatal(err)
	}
	return kube.Query{Resource: mapping.Resource, Namespace: applied.GetNamespace(), Name: applied.GetName()}
}

func (f fixture) delete(query kube.Query) {
	f.Helper()
	resource := f.client.Dynamic.Resource(query.Resource).Namespace(query.Namespace)
	if err := resource.Delete(context.WithoutCancel(f.Context()), query.Name, metav1.DeleteOptions{}); err != nil {
		f.Error(err)
	}
}

// await returns the first state of a queried object that done accepts.
func await[T any](f fixture, query kube.Query, done func(*T) bool) *T {
	f.Helper()
	ctx, cancel := context.WithTimeout(f.Context(), hangTimeout)
	defer cancel()
	var found *T
	var status any
	err := f.client.Until(ctx, query, func(objects []*unstructured.Unstructured) (bool, error) {
		for _, object := range objects {
			found, status = new(T), object.Object["status"]
			if err := runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, found); err != nil || done(found) {
				return true, err
			}
		}
		return false, nil
	})
	if err != nil {
		f.Fatalf("waiting for %s %s: %v; last status: %v", query.Resource.Resource, query.Name, err, status)
	}
	return found
}

func (f fixture) issuer(kind, name, spec string) kube.Query {
	f.Helper()
	return f.apply(`{apiVersion: cert-manager.io/v1, kind: %s, metadata: {name: %s}, spec: {%s}}`, kind, name, spec)
}

// certificate asks for a Certificate for NAME.example, in the Secret NAME.
func (f fixture) certificate(name, spec string) kube.Query {
	f.Helper()
	return f.apply(`{apiVersion: cert-manager.io/v1, kind: Certificate, metadata: {name: %[1]s},
		spec: {secretName: %[1]s, commonName: %[1]s.example, dnsNames: [%[1]s.example],
			privateKey: {algorithm: ECDSA}, %[2]s}}`, name, spec)
}

// issued waits until the Certificate is ready at this revision or a later one, and returns its Secret.
func (f fixture) issued(certificate kube.Query, revision int) *corev1.Secret {
	f.Helper()
	await(f, certificate, func(c *cmapi.Certificate) bool {
		conditions := c.Status.Conditions
		return c.Status.Revision != nil && *c.Status.Revision >= revision &&
			len(conditions) == 1 && conditions[0].Type == cmapi.CertificateConditionReady && conditions[0].Status == "True"
	})
	return await(f, secretOf(certificate), func(*corev1.Secret) bool { return true })
}

// reissued deletes the first Secret, and returns the second. An issuance that has just ended
// writes the same Secret again while its cache of Certificates is behind, so that may take several tries.
func (f fixture) reissued(certificate kube.Query, first *corev1.Secret) *corev1.Secret {
	f.Helper()
	for range 10 {
		f.delete(secretOf(certificate))
		restored := await(f, secretOf(certificate), func(*corev1.Secret) bool { return true })
		if !bytes.Equal(restored.Data["tls.crt"], first.Data["tls.crt"]) {
			break
		}
	}
	return f.issued(certificate, 2)
}

func secretOf(certificate kube.Query) kube.Query {
	certificate.Resource = corev1.SchemeGroupVersion.WithResource("secrets")
	return certificate
}

// verify checks that the Secret holds a key and its certificate for NAME.example, signed by the CA.
func (f fixture) verify(secret *corev1.Secret, ca []byte) *x509.Certificate {
	f.Helper()
	pair, err := tls.X509KeyPair(secret.Data["tls.crt"], secret.Data["tls.key"])
	if err != nil {
		f.Fatal(err)
	}
	f.verifyLeaf(pair.Leaf, secret.Name+".example", ca)
	return pair.Leaf
}

func (f fixture) verifyLeaf(leaf *x509.Certificate, name string, ca []byte) {
	f.Helper()
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(ca)
	if _, err := leaf.Verify(x509.VerifyOptions{DNSName: name, Roots: roots}); err != nil {
		f.Fatal(err)
	}
}
