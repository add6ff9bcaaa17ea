package portforward

import (
	"bufio"
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/net/http/httpproxy"
	netproxy "golang.org/x/net/proxy"

	"github.com/seatrial/seatrial/internal/sys/process"
)

// outside is how the user's own variables send traffic.
type outside struct{ httpproxy.Config }

func outsideOf(env []string) outside {
	first := func(names ...string) string {
		for _, name := range names {
			for _, spelling := range []string{name, strings.ToLower(name)} {
				if value, _ := process.Lookup(env, spelling); value != "" {
					return value
				}
			}
		}
		return ""
	}
	return outside{httpproxy.Config{HTTPProxy: first("HTTP_PROXY", "ALL_PROXY"), HTTPSProxy: first("HTTPS_PROXY", "ALL_PROXY"), NoProxy: first("NO_PROXY")}}
}

func (o outside) proxyFor(target *url.URL) (*url.URL, error) { return o.ProxyFunc()(target) }

func (o outside) dial(ctx context.Context, host, port string) (net.Conn, error) {
	address := net.JoinHostPort(host, port)
	next, err := o.proxyFor(&url.URL{Scheme: "https", Host: address})
	switch {
	case err != nil:
		return nil, err
	case next == nil:
		return new(net.Dialer).DialContext(ctx, "tcp", address)
	case strings.HasPrefix(next.Scheme, "socks"):
		socks, err := netproxy.FromURL(next, netproxy.Direct)
		if err != nil {
			return nil, err
		}
		return socks.Dial("tcp", address)
	}
	return connectThrough(ctx, next, address)
}

func connectThrough(ctx context.Context, next *url.URL, address string) (net.Conn, error) {
	dial := new(net.Dialer).DialContext
	if next.Scheme == "https" {
		dial = new(tls.Dialer).DialContext
	}
	conn, err := dial(ctx, "tcp", net.JoinHostPort(next.Hostname(), cmp.Or(next.Port(), next.Scheme)))
	if err != nil {
		return nil, err
	}
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	request := &http.Request{Method: http.MethodConnect, URL: &url.URL{Opaque: address}, Host: address, Header: http.Header{}}
	if password, _ := next.User.Password(); next.User != nil {
		request.Header.Set("Proxy-Authorization", basicAuth(next.User.Username(), password))
	}
	_ = request.Write(conn) // reading fails too
	answer, err := http.ReadResponse(bufio.NewReader(byteByByte{conn}), request)
	if err == nil && answer.StatusCode != http.StatusOK {
		err = fmt.Errorf("your proxy at %s answered %s", next.Host, answer.Status)
	}
	if err != nil {
		return nil, errors.Join(err, conn.Close())
	}
	return conn, nil
}

// byteByByte keeps a buffer from taking what follows a proxy's answer, which is the server's.
type byteByByte struct{ io.Reader }

func (r byteByByte) Read(data []byte) (int, error) { return r.Reader.Read(data[:min(1, len(data))]) }

// Variables send programs to the proxy. They spare loopback, the API server if
// it was spared, and those of the user's exceptions that cover no name of ours.
func (p *Proxy) Variables() []string {
	spared := []string{"localhost", "127.0.0.1", "::1"}
	if server, err := url.Parse(p.names.Client.REST.Host); err == nil {
		if next, _ := p.outside.proxyFor(server); next == nil {
			spared = append(spared, server.Hostname())
		}
	}
	for entry := range strings.SplitSeq(p.outside.NoProxy, ",") {
		if entry = strings.TrimSpace(entry); entry != "" && !p.names.overlap(entry) {
			spared = append(spared, entry)
		}
	}
	var variables []string
	for name, value := range map[string]string{"HTTP_PROXY": p.URL(), "HTTPS_PROXY": p.URL(), "NO_PROXY": strings.Join(slices.Compact(slices.Sorted(slices.Values(spared))), ",")} {
		variables = append(variables, name+"="+value, strings.ToLower(name)+"="+value)
	}
	return variables
}

// overlap reports whether an entry of NO_PROXY, which stands for a domain, covers a name of the cluster's.
func (n Names) overlap(entry string) bool {
	domain := strings.TrimLeft(strings.ToLower((&url.URL{Host: entry}).Hostname()), "*.")
	if domain == "" {
		return entry == "*"
	}
	for _, pattern := range append(slices.Collect(maps.Keys(n.Hosts)), "*.svc", "*.svc.cluster.local") {
		if strings.HasSuffix("."+pattern, "."+domain) || strings.HasPrefix(pattern, "*") && strings.HasSuffix(domain, pattern[1:]) {
			return true
		}
	}
	return false
}
