package ingress

import (
	"context"
	"crypto/tls"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes/fake"
	certutil "k8s.io/client-go/util/cert"

	"github.com/seatrial/seatrial/internal/project/config"
)

func ingressFor(host, service string, created int64) *networkingv1.Ingress {
	object := routeTo(host, "/", networkingv1.PathTypePrefix)
	object.ObjectMeta = metav1.ObjectMeta{Namespace: "shop", Name: service, CreationTimestamp: metav1.Unix(created, 0)}
	object.Spec.IngressClassName = new("absent")
	backend := &networkingv1.IngressServiceBackend{Name: service, Port: networkingv1.ServiceBackendPort{Number: 8080}}
	object.Spec.Rules[0].HTTP.Paths[0].Backend.Service = backend
	return &object
}

func TestRequestsReachTheServiceOfTheOldestIngress(t *testing.T) {
	backend := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = fmt.Fprintf(w, "%s%s by %s", r.Host, r.RequestURI, r.Header.Get("X-Forwarded-Proto"))
	}))
	defer backend.Close()
	foreign := ingressFor("foreign.test", "foreign", 1)
	foreign.Spec.IngressClassName = new("nginx")
	server := Server{
		Client: fake.NewSimpleClientset(
			ingressFor("a.test", "newer", 2), ingressFor("a.test", "older", 1), ingressFor("down.test", "down", 1),
			foreign, &networkingv1.IngressClass{ObjectMeta: metav1.ObjectMeta{Name: "nginx"}},
		),
		Dial: func(_ context.Context, to config.Destination) (net.Conn, error) {
			if to.String() != "service/shop/older:8080" {
				return nil, fmt.Errorf("%s has no pod", to)
			}
			return net.Dial("tcp", backend.Listener.Addr().String())
		},
	}
	for address, want := range map[string]string{
		"http://a.test/x?a;b":  "200 a.test/x?a;b by http",
		"https://A.test.:443/": "200 A.test.:443/ by https",
		"http://down.test/":    "503 seatrial's ingress: service/shop/down:8080 has no pod",
		"http://foreign.test/": "404 seatrial's ingress: no Ingress without a controller of its own has a Service for foreign.test/",
	} {
		response := httptest.NewRecorder()
		server.ServeHTTP(response, httptest.NewRequest(http.MethodGet, address, nil))
		if got := fmt.Sprint(response.Code, " ", strings.TrimSpace(response.Body.String())); got != want {
			t.Errorf("%s: got %q, want %q", address, got, want)
		}
	}
}

func TestAHostWithoutAUsableSecretGetsTheFallbackCertificate(t *testing.T) {
	certificate, key, err := certutil.GenerateSelfSignedCertKey("a.test", nil, nil)
	if err != nil {
		t.Fatal(err)
	}
	object := ingressFor("a.test", "web", 1)
	object.Spec.TLS = []networkingv1.IngressTLS{
		{SecretName: "a", Hosts: []string{"a.test"}},
		{SecretName: "missing", Hosts: []string{"b.test"}},
	}
	server := Server{Client: fake.NewSimpleClientset(object, &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "a"},
		Data:       map[string][]byte{corev1.TLSCertKey: certificate, corev1.TLSPrivateKeyKey: key},
	})}
	const fallback = "no-certificate-for-this-host.invalid"
	for host, want := range map[string]string{"A.test": "a.test", "b.test": fallback, "c.test": fallback} {
		got, err := server.certificate(&tls.ClientHelloInfo{ServerName: host})
		if err != nil {
			t.Fatal(err)
		}
		if !slices.Contains(got.Leaf.DNSNames, want) {
			t.Errorf("%s: got a certificate for %v, want %s", host, got.Leaf.DNSNames, want)
		}
	}
}
