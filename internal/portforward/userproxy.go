package portforward

import (
	"bufio"
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"

	"golang.org/x/net/http/httpproxy"
	netproxy "golang.org/x/net/proxy"

	"github.com/seatrial/seatrial/internal/sys/process"
)

// userProxy is the user's own proxy settings, which apply to traffic that is not for the cluster.
type userProxy struct{ httpproxy.Config }

func userProxyFrom(env []string) userProxy {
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
	return userProxy{httpproxy.Config{
		HTTPProxy:  first("HTTP_PROXY", "ALL_PROXY"),
		HTTPSProxy: first("HTTPS_PROXY", "ALL_PROXY"),
		NoProxy:    first("NO_PROXY"),
	}}
}

func (u userProxy) proxyFor(target *url.URL) (*url.URL, error) { return u.ProxyFunc()(target) }

func (u userProxy) dial(ctx context.Context, host, port string) (net.Conn, error) {
	address := net.JoinHostPort(host, port)
	next, err := u.proxyFor(&url.URL{Scheme: "https", Host: address})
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

// connectThrough opens a tunnel to address through an HTTP proxy.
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
	if err := sendConnect(conn, next, address); err != nil {
		return nil, errors.Join(err, conn.Close())
	}
	return conn, nil
}

func sendConnect(conn net.Conn, next *url.URL, address string) error {
	request := &http.Request{Method: http.MethodConnect, URL: &url.URL{Opaque: address}, Host: address, Header: http.Header{}}
	if next.User != nil {
		password, _ := next.User.Password()
		request.Header.Set("Proxy-Authorization", basicAuth(next.User.Username(), password))
	}
	_ = request.Write(conn) // A failure shows when the answer is read.
	answer, err := http.ReadResponse(bufio.NewReader(byteByByte{conn}), request)
	if err != nil {
		return err
	}
	if answer.StatusCode != http.StatusOK {
		return fmt.Errorf("your proxy at %s answered %s", next.Host, answer.Status)
	}
	return nil
}

// byteByByte keeps a bufio.Reader from reading past a proxy's answer into the server's data.
type byteByByte struct{ io.Reader }

func (r byteByByte) Read(data []byte) (int, error) { return r.Reader.Read(data[:min(1, len(data))]) }
