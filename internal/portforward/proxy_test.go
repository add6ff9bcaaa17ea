package portforward

import (
	"crypto/tls"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"testing"

	"k8s.io/client-go/rest"

	"github.com/seatrial/seatrial/internal/kube"
	"github.com/seatrial/seatrial/internal/project/config"
	"github.com/seatrial/seatrial/internal/sys/process"
)

func start(t *testing.T, server string, env ...string) *Proxy {
	names := Names{Client: &kube.Client{REST: &rest.Config{Host: server}}, Hosts: config.Hosts{"*.apps.test": config.FirstNode}}
	proxy, err := StartProxy(t.Context(), names, env, func(err error) { t.Error(err) })
	if err != nil {
		t.Fatal(err)
	}
	return proxy
}

func get(proxy, address string) string {
	through, _ := url.Parse(proxy)
	transport := &http.Transport{Proxy: http.ProxyURL(through), TLSClientConfig: &tls.Config{InsecureSkipVerify: true}}
	client := http.Client{Transport: transport}
	request, _ := http.NewRequest(http.MethodGet, address, nil)
	request.Header.Set("X-Forwarded-For", "192.0.2.1")
	response, err := client.Do(request)
	if err != nil {
		return err.Error()
	}
	defer func() { _ = response.Body.Close() }()
	body, _ := io.ReadAll(response.Body)
	return string(body)
}

func describe(w http.ResponseWriter, r *http.Request) {
	_, _ = fmt.Fprintf(w, "%s for=%s credential=%s", r.RequestURI, r.Header["X-Forwarded-For"], r.Header.Get("Proxy-Authorization"))
}

func TestOtherTrafficPassesUnchangedAndOnlyWithTheCredential(t *testing.T) {
	plain := httptest.NewServer(http.HandlerFunc(describe))
	secure := httptest.NewTLSServer(http.HandlerFunc(describe))
	api := httptest.NewTLSServer(http.HandlerFunc(describe))
	proxy := start(t, api.URL)
	const want = "/a?b;c for=[192.0.2.1] credential="
	for server, needsCredential := range map[*httptest.Server]bool{plain: true, secure: true, api: false} {
		defer server.Close()
		if got := get(proxy.URL(), server.URL+"/a?b;c"); got != want {
			t.Errorf("%s: got %q", server.URL, got)
		}
		for _, stranger := range []string{"http://" + proxy.address, "http://seatrial:guess@" + proxy.address} {
			if got := get(stranger, server.URL+"/a?b;c"); (got != want) != needsCredential {
				t.Errorf("%s through %s: got %q", server.URL, stranger, got)
			}
		}
	}
}

func TestOtherTrafficStillTakesTheUsersProxy(t *testing.T) {
	inside := httptest.NewTLSServer(http.HandlerFunc(describe))
	defer inside.Close()
	// It answers for every name itself, so nothing leaves the machine.
	theirs := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodConnect || r.Header.Get("Proxy-Authorization") != basicAuth("me", "sesame") {
			describe(w, r)
			return
		}
		local, _, _ := http.NewResponseController(w).Hijack()
		remote, _ := net.Dial("tcp", inside.Listener.Addr().String())
		_, _ = io.WriteString(local, "HTTP/1.1 200 OK\r\n\r\n")
		_ = splice(t.Context(), local, local, remote)
	}))
	defer theirs.Close()
	address := "http://me:sesame@" + theirs.Listener.Addr().String()
	proxy := start(t, "https://127.0.0.1:1", "http_proxy="+address, "HTTPS_PROXY="+address)
	for asked, want := range map[string]string{
		"http://outside.invalid/a":  "http://outside.invalid/a for=[192.0.2.1] credential=" + basicAuth("me", "sesame"),
		"https://outside.invalid/a": "/a for=[192.0.2.1] credential=",
	} {
		if got := get(proxy.URL(), asked); got != want {
			t.Errorf("%s: got %q, want %q", asked, got, want)
		}
	}
}

func TestExceptionsStayUnlessTheyCoverOurNames(t *testing.T) {
	proxy := start(t, "https://api.invalid", "no_proxy=*, .local,svc,x.apps.test:80,*.test,.corp.invalid,192.0.2.0/24,pps.test")
	want := ".corp.invalid,127.0.0.1,192.0.2.0/24,::1,api.invalid,localhost,pps.test"
	if got, _ := process.Lookup(proxy.Variables(), "NO_PROXY"); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
