package portforward

import (
	"bytes"
	"cmp"
	"context"
	cryptorand "crypto/rand"
	"crypto/subtle"
	"encoding/base64"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"strings"
	"time"

	"github.com/seatrial/seatrial/internal/project/config"
	"github.com/seatrial/seatrial/internal/sys/accept"
)

const (
	proxyUser = "seatrial"
	// forwardHost is the proxy's own name. A request for /DESTINATION there opens a
	// forward, which lasts until the client hangs up. The first line of the answer is its address.
	forwardHost = "forward.seatrial.invalid"
)

// Proxy is an HTTP proxy on loopback that knows the cluster's names.
type Proxy struct {
	// Password is what it demands of each request.
	Password  string
	names     Names
	userProxy userProxy
	address   string
	dropped   func(error)
}

// StartProxy serves until ctx ends. Traffic that is not for the cluster goes where the proxy
// variables in env would send it. When a forward drops a connection, dropped gets the reason.
func StartProxy(ctx context.Context, names Names, env []string, dropped func(error)) (*Proxy, error) {
	listener, err := Listen(0)
	if err != nil {
		return nil, fmt.Errorf("cannot start the proxy for the cluster's host names: %w", err)
	}
	p := &Proxy{
		Password:  cryptorand.Text(),
		names:     names,
		userProxy: userProxyFrom(env),
		address:   listener.Addr().String(),
		dropped:   dropped,
	}
	server := &http.Server{
		Handler:           p,
		ReadHeaderTimeout: time.Minute,
		ErrorLog:          log.New(io.Discard, "", 0),
		BaseContext:       func(net.Listener) context.Context { return ctx },
	}
	context.AfterFunc(ctx, func() { _ = server.Close() })
	go func() { _ = server.Serve(accept.Retrying(listener, nil)) }()
	return p, nil
}

// URL returns the proxy's address, with the credential.
func (p *Proxy) URL() string { return "http://" + proxyUser + ":" + p.Password + "@" + p.address }

func basicAuth(user, password string) string {
	return "Basic " + base64.StdEncoding.EncodeToString([]byte(user+":"+password))
}

// authorized demands the credential, except of this user's connections to the API server:
// Kubernetes' Python client neither sends a proxy's credential nor obeys NO_PROXY.
func (p *Proxy) authorized(r *http.Request) bool {
	if p.isPlainTunnelToAPIServer(r) && isFromThisUser(r) {
		return true
	}
	return subtle.ConstantTimeCompare([]byte(r.Header.Get("Proxy-Authorization")), []byte(basicAuth(proxyUser, p.Password))) == 1
}

// isPlainTunnelToAPIServer reports whether a request is a CONNECT to the API server
// that needs neither the credential of the user's own proxy nor a port-forward.
func (p *Proxy) isPlainTunnelToAPIServer(r *http.Request) bool {
	server, err := url.Parse(p.names.Client.REST.Host)
	if err != nil {
		return false
	}
	if r.Method != http.MethodConnect || r.URL.Host != net.JoinHostPort(server.Hostname(), cmp.Or(server.Port(), "443")) {
		return false
	}
	if next, _ := p.userProxy.proxyFor(server); next != nil && next.User != nil {
		return false
	}
	return !p.names.Has(server.Hostname())
}

func isFromThisUser(r *http.Request) bool {
	theirs, err := net.ResolveTCPAddr("tcp4", r.RemoteAddr)
	if err != nil {
		return false
	}
	ours := r.Context().Value(http.LocalAddrContextKey).(*net.TCPAddr)
	return checkPeer(ours, theirs) == nil
}

func (p *Proxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	switch {
	case !p.authorized(r):
		w.Header().Set("Proxy-Authenticate", `Basic realm="seatrial"`)
		http.Error(w, "seatrial's proxy needs the credential that is in $HTTP_PROXY", http.StatusProxyAuthRequired)
	case r.Method == http.MethodConnect:
		p.tunnel(w, r)
	case r.URL.Host == forwardHost:
		p.forward(w, r)
	default:
		p.relay(w, r)
	}
}

func (p *Proxy) relay(w http.ResponseWriter, r *http.Request) {
	transport := &http.Transport{DisableKeepAlives: true, DisableCompression: true}
	if target := r.URL; p.names.Has(target.Hostname()) {
		transport.DialContext = func(ctx context.Context, _, address string) (net.Conn, error) {
			_, port, _ := net.SplitHostPort(address)
			return p.names.Dial(ctx, target.Hostname(), port)
		}
	} else {
		transport.Proxy = func(*http.Request) (*url.URL, error) { return p.userProxy.proxyFor(target) }
	}
	proxy := &httputil.ReverseProxy{
		// ReverseProxy removes these, but a forward proxy must pass them on.
		Rewrite: func(r *httputil.ProxyRequest) {
			r.Out.URL.RawQuery = r.In.URL.RawQuery
			for _, name := range []string{"Forwarded", "X-Forwarded-For", "X-Forwarded-Host", "X-Forwarded-Proto"} {
				r.Out.Header[name] = r.In.Header[name]
			}
		},
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, err error) {
			http.Error(w, "seatrial's proxy: "+err.Error(), http.StatusBadGateway)
		},
		Transport: transport, FlushInterval: -1, ErrorLog: log.New(io.Discard, "", 0),
	}
	proxy.ServeHTTP(w, r)
}

func (p *Proxy) tunnel(w http.ResponseWriter, r *http.Request) {
	dial := p.userProxy.dial
	if p.names.Has(r.URL.Hostname()) {
		dial = p.names.Dial
	}
	remote, err := dial(r.Context(), r.URL.Hostname(), r.URL.Port())
	if err != nil {
		refuseTunnel(w, err)
		return
	}
	local, buffered, err := http.NewResponseController(w).Hijack()
	if err != nil {
		_ = remote.Close()
		return
	}
	_, _ = io.WriteString(local, "HTTP/1.1 200 OK\r\n\r\n")
	early, _ := buffered.Peek(buffered.Reader.Buffered())
	_ = splice(r.Context(), io.MultiReader(bytes.NewReader(early), local), local, remote)
}

// refuseTunnel puts the reason in the status line, because clients never show the body of a failed CONNECT.
func refuseTunnel(w http.ResponseWriter, reason error) {
	local, _, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return
	}
	oneLine := strings.Join(strings.Fields(reason.Error()), " ")
	_, _ = fmt.Fprintf(local, "HTTP/1.1 502 seatrial's proxy: %s\r\nContent-Length: 0\r\n\r\n", oneLine)
	_ = local.Close()
}

func (p *Proxy) forward(w http.ResponseWriter, r *http.Request) {
	to, err := config.ParseDestination(strings.TrimPrefix(r.URL.Path, "/"))
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	listener, err := Listen(0)
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	_, _ = io.WriteString(w, listener.Addr().String()+"\n")
	_ = http.NewResponseController(w).Flush()
	Forward(r.Context(), listener, p.names.Client, to, p.dropped)
}
