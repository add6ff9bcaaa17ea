package pki

import (
	"crypto/tls"
	"crypto/x509"
	"net/http"
	"slices"
	"testing"
	"time"

	"k8s.io/apiserver/pkg/authentication/authenticator"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/client-go/tools/clientcmd"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func verify(pair KeyPair, caPEM []byte, host string, usage x509.ExtKeyUsage) (*x509.Certificate, error) {
	leaf := must(tls.X509KeyPair(pair.CertPEM, pair.KeyPEM)).Leaf
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(caPEM)
	_, err := leaf.Verify(x509.VerifyOptions{Roots: roots, DNSName: host, KeyUsages: []x509.ExtKeyUsage{usage}})
	return leaf, err
}

func TestAServingCertificateIsOnlyForItsHosts(t *testing.T) {
	ca := must(NewCA("test"))
	pair := must(ca.Server("node-1", "192.0.2.1"))
	for host, want := range map[string]bool{"node-1": true, "192.0.2.1": true, "node-2": false, "192.0.2.2": false} {
		if _, err := verify(pair, ca.CertPEM, host, x509.ExtKeyUsageServerAuth); (err == nil) != want {
			t.Errorf("%s gives %v", host, err)
		}
	}
	if _, err := verify(pair, ca.CertPEM, "", x509.ExtKeyUsageClientAuth); err == nil {
		t.Error("it is valid for a client")
	}
	if _, err := verify(pair, must(NewCA("test")).CertPEM, "node-1", x509.ExtKeyUsageServerAuth); err == nil {
		t.Error("another cluster's CA accepts it")
	}
}

func TestAKubeconfigNamesItsUserAndGroups(t *testing.T) {
	kubeconfig := must(must(NewCA("test")).Kubeconfig("https://192.0.2.1:6443", "alice", "admins"))
	config := must(clientcmd.RESTConfigFromKubeConfig(kubeconfig))
	leaf, err := verify(KeyPair{CertPEM: config.CertData, KeyPEM: config.KeyData}, config.CAData, "", x509.ExtKeyUsageClientAuth)
	if err != nil {
		t.Fatal(err)
	}
	subject := leaf.Subject
	if config.Host != "https://192.0.2.1:6443" || subject.CommonName != "alice" || !slices.Equal(subject.Organization, []string{"admins"}) {
		t.Errorf("it is for %v at %s", subject, config.Host)
	}
}

func TestWhichCertificatesAreVerifiedOnlyOnce(t *testing.T) {
	ca := must(NewCA("test"))
	alice, proxy := must(ca.Client("alice")).certificate, must(ca.Client("proxy")).certificate
	expired := must(ca.Client("alice")).certificate
	expired.NotAfter = time.Now().Add(-time.Second)
	for _, test := range []struct {
		name        string
		certificate *x509.Certificate
		token       string
		// user is whom the stock authenticator finds, if anyone.
		user  string
		calls int
	}{
		{"a user's", alice, "", "alice", 1},
		{"a refused one", alice, "", "", 2},
		{"one taken for anonymous", alice, "", user.Anonymous, 2},
		{"one with a token", alice, "Bearer token", "alice", 2},
		{"an expired one", expired, "", "alice", 2},
		{"the front proxy's", proxy, "", "proxy", 2},
	} {
		calls := 0
		fake := authenticator.RequestFunc(func(*http.Request) (*authenticator.Response, bool, error) {
			calls++
			return &authenticator.Response{User: &user.DefaultInfo{Name: test.user}}, test.user != "", nil
		})
		cached := VerifyOnce(fake, "proxy")
		request := &http.Request{
			Header: http.Header{"Authorization": {test.token}},
			TLS:    &tls.ConnectionState{PeerCertificates: []*x509.Certificate{test.certificate}},
		}
		for range 2 {
			response, ok, err := cached.AuthenticateRequest(request)
			if err != nil || ok != (test.user != "") || response.User.GetName() != test.user {
				t.Errorf("%s gives %v, %t, %v", test.name, response.User, ok, err)
			}
		}
		if calls != test.calls {
			t.Errorf("%s is verified %d times, want %d", test.name, calls, test.calls)
		}
	}
}
