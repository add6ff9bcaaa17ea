// Package registrytest gives tests a real registry on loopback: Debian's docker-registry,
// with a token server, a server that blobs can be redirected to, and a proxy that misbehaves.
package registrytest

import (
	"bufio"
	"context"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/v1/remote"
)

// Signature is in the query of each redirect. It is a secret.
const Signature = "signature=s3cr3t"

const settings = `version: 0.1
log: {level: info, accesslog: {disabled: true}}
storage: {filesystem: {rootdirectory: %[1]s/data}}
http: {net: unix, addr: %[1]s/socket, secret: test}
auth: {token: {realm: "http://%[2]s/token", service: %[3]s, issuer: %[3]s, rootcertbundle: %[1]s/issuer.pem}}
`

// Registry has one Proxy for all three servers. The token server's path is /token, and the storage's paths start with /storage.
type Registry struct {
	Proxy
	// Host is 127.0.0.1 with the registry's port.
	Host string

	storage string
	tokens  *tokenServer
}

// Start runs a registry until the test ends.
func Start(t *testing.T) *Registry {
	r := &Registry{tokens: newTokenServer()}
	realm := strings.Replace(r.serve(t, r.tokens), "127.0.0.1", "localhost", 1)
	socket := r.run(t, realm)
	dial := func(ctx context.Context, _, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, "unix", socket)
	}
	registry := &httputil.ReverseProxy{
		Transport: &http.Transport{DialContext: dial},
		ErrorLog:  log.New(io.Discard, "", 0),
		Rewrite: func(request *httputil.ProxyRequest) {
			request.Out.URL.Scheme, request.Out.URL.Host = "http", "registry"
			r.tokens.age(request.Out.Header)
		},
	}
	r.Host = r.serve(t, registry)
	r.storage = r.serve(t, http.StripPrefix("/storage", http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		// S3 also refuses a request that has both a signature and credentials.
		if request.URL.RawQuery != Signature || request.Header.Get("Authorization") != "" {
			w.WriteHeader(http.StatusBadRequest)
			return
		}
		repository, _, _ := strings.Cut(strings.TrimPrefix(request.URL.Path, "/v2/"), "/blobs/")
		request.Header.Set("Authorization", "Bearer "+r.tokens.sign([]string{"repository:" + repository + ":pull"}, time.Hour))
		registry.ServeHTTP(w, request)
	})))
	return r
}

func (r *Registry) serve(t *testing.T, handler http.Handler) (address string) {
	server := httptest.NewServer(r.Wrap(handler))
	t.Cleanup(server.Close)
	return server.Listener.Addr().String()
}

// run returns docker-registry's socket once it listens. Debian's own service and its settings have no part in this.
func (r *Registry) run(t *testing.T, realm string) (socket string) {
	dir := must(os.MkdirTemp("", "registry-")) // The test's own folder may be too long for a socket.
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	certificate := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: r.tokens.certificate})
	must(0, os.WriteFile(filepath.Join(dir, "issuer.pem"), certificate, 0o600))
	must(0, os.WriteFile(filepath.Join(dir, "config.yml"), fmt.Appendf(nil, settings, dir, realm, issuer), 0o600))
	cmd := exec.CommandContext(t.Context(), "docker-registry", "serve", filepath.Join(dir, "config.yml"))
	cmd.Env = []string{} // It would take settings from variables named REGISTRY_*.
	output := must(cmd.StderrPipe())
	if err := cmd.Start(); err != nil {
		t.Fatalf("%v; install Debian's docker-registry", err)
	}
	t.Cleanup(func() { _ = cmd.Wait() })
	var said []string
	for lines := bufio.NewScanner(output); lines.Scan(); {
		if strings.Contains(lines.Text(), "listening on") {
			go func() { _, _ = io.Copy(io.Discard, output) }()
			return filepath.Join(dir, "socket")
		}
		said = append(said, lines.Text())
	}
	t.Fatalf("docker-registry has exited:\n%s", strings.Join(said, "\n"))
	return ""
}

// Push stores an image or an index, resets the proxy, and returns the full name.
func (r *Registry) Push(repository string, content remote.Taggable) string {
	ref := r.Host + "/" + repository
	must(0, remote.Push(must(name.NewTag(ref)), content, remote.WithAuth(&authn.Basic{Username: User, Password: Password})))
	r.Reset()
	return ref
}

// Expire is a Fault: all tokens that were issued so far have expired.
func (r *Registry) Expire(w http.ResponseWriter, request *http.Request, next http.Handler) {
	r.tokens.expireAll()
	next.ServeHTTP(w, request)
}

// Redirect sends a request that the registry allows to the storage. That has another port, and is called by the given host name.
func (r *Registry) Redirect(hostname string) Fault {
	return func(w http.ResponseWriter, request *http.Request, next http.Handler) {
		proper := httptest.NewRecorder()
		next.ServeHTTP(proper, request)
		if proper.Code >= http.StatusBadRequest {
			next.ServeHTTP(w, request)
			return
		}
		host := strings.Replace(r.storage, "127.0.0.1", hostname, 1)
		http.Redirect(w, request, "http://"+host+"/storage"+request.URL.Path+"?"+Signature, http.StatusTemporaryRedirect)
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
