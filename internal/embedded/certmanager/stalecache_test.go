//go:build !quick

package certmanager_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"testing"
	"time"

	cmapi "github.com/cert-manager/cert-manager/pkg/apis/certmanager/v1"
	"k8s.io/client-go/rest"

	"github.com/seatrial/seatrial/internal/kube"
)

// A second issuance would replace the key, after a CA issuer may have signed with the first.
func TestACertificateIsIssuedOnceWhenTheSecretCacheLags(t *testing.T) {
	f := newFixture(t)
	f.withSlowSecretWatches().start()
	f.issuer("Issuer", "self", "selfSigned: {}")
	root := f.certificate("root", "isCA: true, issuerRef: {name: self}")
	f.issuer("Issuer", "ca", "ca: {secretName: root}")
	leaf := f.certificate("leaf", "issuerRef: {name: ca}")

	f.verifyChain(root, leaf)
	issued := await(f, root, func(*cmapi.Certificate) bool { return true })
	if revision := *issued.Status.Revision; revision != 1 {
		t.Errorf("the root was issued %d times", revision)
	}
}

// withSlowSecretWatches returns a fixture whose client learns of Secrets later than of other objects.
func (f fixture) withSlowSecretWatches() fixture {
	target, err := url.Parse(f.client.REST.Host)
	if err != nil {
		f.Fatal(err)
	}
	proxy := httputil.NewSingleHostReverseProxy(target)
	proxy.Transport, err = rest.TransportFor(f.client.REST)
	if err != nil {
		f.Fatal(err)
	}
	proxy.ModifyResponse = func(response *http.Response) error {
		if address := response.Request.URL; strings.HasSuffix(address.Path, "/secrets") && address.Query().Has("watch") {
			response.Body = slowBody{response.Body}
		}
		return nil
	}
	server := httptest.NewServer(proxy)
	f.Cleanup(server.Close)

	kubeconfig, err := f.client.Kubeconfig(f.client.ContextName())
	if err != nil {
		f.Fatal(err)
	}
	client, err := kube.New(kubeconfig)
	if err != nil {
		f.Fatal(err)
	}
	client.REST = &rest.Config{Host: server.URL}
	f.client = client
	return f
}

type slowBody struct{ io.ReadCloser }

// Read injects the lag. No length of it can fail a correct issuer.
func (b slowBody) Read(buffer []byte) (int, error) {
	defer time.Sleep(200 * time.Millisecond)
	return b.ReadCloser.Read(buffer)
}
