package portforward

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/portforward"
	"k8s.io/client-go/transport/spdy"
	"k8s.io/streaming/pkg/httpstream"

	"github.com/seatrial/seatrial/internal/kube"
)

// errRefused marks a connection that never reached a program, and so can be made again.
var errRefused = errors.New("nothing listens on the pod's port")

// podStream is a connection to a pod. If the pod refused it, Read returns errRefused. Tests use a fake.
type podStream interface {
	io.ReadWriteCloser
	CloseWrite() error
}

// podConn is one connection through the API server's port-forward. It ignores deadlines.
type podConn struct {
	httpstream.Stream
	session httpstream.Connection
	// outcome waits until the error stream ends, and returns what the node reported, or io.EOF.
	outcome func() error
}

// DialPod connects once. If nothing listens, that shows in the first Read.
func DialPod(client *kube.Client, endpoint Endpoint) (io.ReadWriteCloser, error) {
	return dialPod(client, endpoint)
}

func dialPod(client *kube.Client, endpoint Endpoint) (podStream, error) {
	if endpoint.Pod.Name == "" {
		return nil, fmt.Errorf("%s is not a pod, and only pods can be reached through the API server", endpoint.Address)
	}
	session, err := upgrade(client.REST, client.Typed.CoreV1().RESTClient().Post().
		Resource("pods").Namespace(endpoint.Pod.Namespace).Name(endpoint.Pod.Name).SubResource("portforward").URL())
	if err != nil {
		return nil, fmt.Errorf("cannot connect to the Pod %s: %w", endpoint.Pod, err)
	}
	open := func(kind string) (httpstream.Stream, error) {
		headers := http.Header{}
		headers.Set(corev1.StreamType, kind)
		headers.Set(corev1.PortHeader, strconv.Itoa(int(endpoint.Port)))
		headers.Set(corev1.PortForwardRequestIDHeader, "0")
		return session.CreateStream(headers)
	}
	errorStream, err := open(corev1.StreamTypeError)
	if err != nil {
		return nil, errors.Join(err, session.Close())
	}
	_ = errorStream.Close() // our half only
	conn := &podConn{session: session, outcome: sync.OnceValue(func() error { return readOutcome(errorStream, endpoint) })}
	go func() { _ = conn.outcome() }() // An unread stream would hold up the other.
	if conn.Stream, err = open(corev1.StreamTypeData); err != nil {
		return nil, errors.Join(err, session.Close())
	}
	return conn, nil
}

// upgrade prefers WebSocket, which more gateways pass.
func upgrade(settings *rest.Config, address *url.URL) (httpstream.Connection, error) {
	transport, upgrader, err := spdy.RoundTripperFor(settings)
	if err != nil {
		return nil, err
	}
	tunnel, err := portforward.NewSPDYOverWebsocketDialerForStreaming(address, settings)
	if err != nil {
		return nil, err
	}
	plain := spdy.NewDialerForStreaming(upgrader, &http.Client{Transport: transport}, http.MethodPost, address)
	session, _, err := portforward.NewFallbackDialerForStreaming(tunnel, plain, func(err error) bool {
		return httpstream.IsUpgradeFailure(err) || httpstream.IsHTTPSProxyError(err)
	}).Dial(portforward.PortForwardProtocolV1Name)
	return session, err
}

// refusedPattern matches how container runtimes report a connection that they could not make.
// Kubernetes' port-forward protocol carries only text.
var refusedPattern = regexp.MustCompile(`(?i)connection refused|not found|failed to find sandbox|network namespace for sandbox`)

// readOutcome reads a port-forward's error stream to its end.
func readOutcome(errorStream io.Reader, endpoint Endpoint) error {
	message, _ := io.ReadAll(errorStream)
	switch {
	case len(message) == 0:
		return io.EOF
	case refusedPattern.Match(message):
		return fmt.Errorf("%w %d (Pod %s); the program must listen on all addresses, or on loopback",
			errRefused, endpoint.Port, endpoint.Pod)
	default:
		return errors.New(string(message))
	}
}

func (c *podConn) Read(data []byte) (int, error) {
	n, err := c.Stream.Read(data)
	if n == 0 && err != nil {
		return 0, c.outcome()
	}
	return n, nil
}

func (c *podConn) CloseWrite() error { return c.Stream.Close() }
func (c *podConn) Close() error      { return c.session.Close() }
