//go:build !quick

package certmanager_test

import (
	"bytes"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"strings"
	"testing"

	apiutil "github.com/cert-manager/cert-manager/pkg/api/util"
	cmapi "github.com/cert-manager/cert-manager/pkg/apis/certmanager/v1"
	"github.com/cert-manager/cert-manager/pkg/util/pki"

	"github.com/seatrial/seatrial/internal/kube"
)

func TestIssuerSignsAChain(t *testing.T) {
	f := newFixture(t)
	// These precede cert-manager, and each precedes what it depends on.
	leaf := f.certificate("leaf", "issuerRef: {name: ca}")
	f.issuer("Issuer", "ca", "ca: {secretName: root}")
	root := f.certificate("root", "isCA: true, issuerRef: {name: self}")
	f.issuer("Issuer", "self", "selfSigned: {}")
	f.start()

	f.verifyChain(root, leaf)
}

func TestClusterIssuerSignsAChainFromItsOwnNamespace(t *testing.T) {
	f := started(t)
	home := f
	home.namespace = "cert-manager"

	f.issuer("ClusterIssuer", "self", "selfSigned: {}")
	root := home.certificate(f.namespace, "isCA: true, issuerRef: {kind: ClusterIssuer, name: self}")
	f.issuer("ClusterIssuer", "ca", "ca: {secretName: "+root.Name+"}")
	leaf := f.certificate("leaf", "issuerRef: {kind: ClusterIssuer, name: ca}")

	f.verifyChain(root, leaf)
}

func (f fixture) verifyChain(root, leaf kube.Query) {
	f.Helper()
	rootSecret, leafSecret := f.issued(root, 1), f.issued(leaf, 1)
	ca := rootSecret.Data["tls.crt"]
	f.verify(rootSecret, ca)
	f.verify(leafSecret, ca)
	if !bytes.Equal(leafSecret.Data["ca.crt"], ca) {
		f.Error("the leaf's ca.crt is not the root certificate")
	}
}

func TestCertificateIsRenewedWhenDue(t *testing.T) {
	f := started(t)
	f.issuer("Issuer", "self", "selfSigned: {}")
	certificate := f.certificate("short", "duration: 1h, renewBefore: 59m58s, issuerRef: {name: self}")

	secret := f.issued(certificate, 1)
	first := f.verify(secret, secret.Data["ca.crt"])
	seen := await(f, certificate, func(*cmapi.Certificate) bool { return true })
	secret = f.issued(certificate, *seen.Status.Revision+1)
	if renewed := f.verify(secret, secret.Data["ca.crt"]); !renewed.NotAfter.After(first.NotAfter) {
		t.Errorf("the renewed certificate ends at %v, no later than the first at %v", renewed.NotAfter, first.NotAfter)
	}
}

func TestDeletedSecretIsReissued(t *testing.T) {
	f := started(t)
	f.issuer("Issuer", "self", "selfSigned: {}")
	certificate := f.certificate("server", "issuerRef: {name: self}")
	first := f.issued(certificate, 1)

	second := f.reissued(certificate, first)

	f.verify(second, second.Data["ca.crt"])
	if bytes.Equal(first.Data["tls.key"], second.Data["tls.key"]) {
		t.Error("the Secret has its old key")
	}
}

func TestBareCertificateRequestIsApprovedAndSigned(t *testing.T) {
	f := started(t)
	f.issuer("Issuer", "self", "selfSigned: {}")
	root := f.issued(f.certificate("root", "isCA: true, issuerRef: {name: self}"), 1)
	f.issuer("Issuer", "ca", "ca: {secretName: root}")

	query, key := f.request("bare", "ca")

	request := await(f, query, func(r *cmapi.CertificateRequest) bool {
		return apiutil.CertificateRequestReadyReason(r) == cmapi.CertificateRequestReasonIssued
	})
	leaf, err := pki.DecodeX509CertificateBytes(request.Status.Certificate)
	if err != nil {
		t.Fatal(err)
	}
	f.verifyLeaf(leaf, "bare.example", root.Data["tls.crt"])
	if !key.Equal(leaf.PublicKey) {
		t.Error("the certificate is for another key")
	}
}

func TestAnIngressGetsItsCertificate(t *testing.T) {
	f := started(t)
	f.issuer("Issuer", "self", "selfSigned: {}")
	f.apply(`{apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: web, annotations: {cert-manager.io/issuer: self}},
		spec: {defaultBackend: {service: {name: web, port: {number: 80}}}, tls: [{hosts: [web.example], secretName: web}]}}`)

	secret := f.issued(kube.Query{Resource: cmapi.SchemeGroupVersion.WithResource("certificates"), Namespace: f.namespace, Name: "web"}, 1)
	f.verify(secret, secret.Data["ca.crt"])
}

func TestUnsupportedIssuerSaysSo(t *testing.T) {
	f := started(t)
	for issuerType, spec := range map[string]string{
		"acme":   `{server: "https://acme.invalid", privateKeySecretRef: {name: account}}`,
		"vault":  `{server: "https://vault.invalid", path: pki, auth: {tokenSecretRef: {name: token}}}`,
		"venafi": `{zone: test, tpp: {url: "https://venafi.invalid", credentialsRef: {name: token}}}`,
	} {
		for _, kind := range []string{"Issuer", "ClusterIssuer"} {
			query := f.issuer(kind, issuerType, issuerType+": "+spec)
			ready := await(f, query, func(i *cmapi.Issuer) bool { return len(i.Status.Conditions) > 0 }).Status.Conditions[0]
			if ready.Status != "False" || ready.Reason != "UnsupportedIssuerType" || !strings.Contains(ready.Message, issuerType) {
				t.Errorf("%s %s has the condition %+v, want one that says it is unsupported", kind, issuerType, ready)
			}
		}
		query, _ := f.request(issuerType, issuerType)
		await(f, query, func(r *cmapi.CertificateRequest) bool {
			return apiutil.CertificateRequestReadyReason(r) == cmapi.CertificateRequestReasonPending
		})
	}
}

// request makes a CertificateRequest for NAME.example and a new key.
func (f fixture) request(name, issuer string) (kube.Query, ed25519.PublicKey) {
	f.Helper()
	public, private, err := ed25519.GenerateKey(rand.Reader)
	if err != nil {
		f.Fatal(err)
	}
	der, err := x509.CreateCertificateRequest(rand.Reader, &x509.CertificateRequest{DNSNames: []string{name + ".example"}}, private)
	if err != nil {
		f.Fatal(err)
	}
	encoded := base64.StdEncoding.EncodeToString(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE REQUEST", Bytes: der}))
	return f.apply(`{apiVersion: cert-manager.io/v1, kind: CertificateRequest, metadata: {name: %s},
		spec: {request: %q, issuerRef: {name: %s}}}`, name, encoded, issuer), public
}
