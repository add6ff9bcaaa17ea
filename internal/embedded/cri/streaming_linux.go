package cri

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"time"

	cri "k8s.io/cri-api/pkg/apis/runtime/v1"
	"k8s.io/cri-streaming/pkg/streaming"
	"k8s.io/cri-streaming/pkg/streaming/remotecommand"
	"k8s.io/utils/exec"

	"github.com/seatrial/seatrial/internal/sys/accept"
)

// serveStreams starts the server to which the kubelet passes exec, attach and
// port-forward connections, on the node's own loopback.
func (s *service) serveStreams(failed func(error)) error {
	listener, err := net.Listen("tcp4", "127.0.0.1:0")
	if err != nil {
		return err
	}
	config := streaming.DefaultConfig
	config.BaseURL = &url.URL{Scheme: "http", Host: listener.Addr().String()}
	if s.streams, err = streaming.NewServer(config, streamer{s}); err != nil {
		return err
	}
	server := &http.Server{Handler: s.streams, ReadHeaderTimeout: time.Minute}
	go func() { failed(fmt.Errorf("the runtime's stream server stopped: %w", server.Serve(listener))) }()
	return nil
}

func (s *service) Exec(_ context.Context, request *cri.ExecRequest) (*cri.ExecResponse, error) {
	if _, err := s.running(request.GetContainerId()); err != nil {
		return nil, err
	}
	return s.streams.GetExec(request)
}

func (s *service) Attach(_ context.Context, request *cri.AttachRequest) (*cri.AttachResponse, error) {
	if _, err := s.running(request.GetContainerId()); err != nil {
		return nil, err
	}
	return s.streams.GetAttach(request)
}

func (s *service) PortForward(_ context.Context, request *cri.PortForwardRequest) (*cri.PortForwardResponse, error) {
	return s.streams.GetPortForward(request)
}

// streamer does the work for the connections that the stream server accepts.
type streamer struct{ service *service }

func (s streamer) Exec(
	ctx context.Context, id string, command []string,
	stdin io.Reader, stdout, stderr io.WriteCloser, terminal bool, resize <-chan remotecommand.TerminalSize,
) error {
	code, err := s.service.execute(ctx, id, command, streams{stdin, stdout, stderr, terminal, resize})
	if err != nil {
		return err
	}
	if code != 0 {
		return exec.CodeExitError{Err: fmt.Errorf("command terminated with exit code %d", code), Code: code}
	}
	return nil
}

func (s streamer) Attach(
	ctx context.Context, id string,
	stdin io.Reader, stdout, stderr io.WriteCloser, terminal bool, resize <-chan remotecommand.TerminalSize,
) error {
	c, err := s.service.running(id)
	if err != nil {
		return err
	}
	if !c.hasProcess() {
		return c.noProcessError()
	}
	return c.console.attach(ctx, streams{stdin, stdout, stderr, terminal, resize}, c.exited)
}

func (s streamer) PortForward(ctx context.Context, id string, port int32, client io.ReadWriteCloser) error {
	box, err := s.service.sandboxes.get(id)
	if err != nil {
		return err
	}
	var pod *net.TCPConn
	err = box.within(nil, func() (err error) {
		pod, err = dialLoopback(int(port))
		return err
	})
	if err != nil {
		return s.service.explainRefusal(box, fmt.Errorf("connecting to port %d in the pod: %w", port, err))
	}
	defer context.AfterFunc(ctx, func() { _ = pod.Close() })()
	// An error here would make kubectl drop all of its forwards, not just this connection.
	_ = accept.Join(client, pod)
	return nil
}

// dialLoopback tries IPv4 and then IPv6, and returns the first error if both fail. It dials
// on the calling thread, which a net.Dialer that races the two would not.
func dialLoopback(port int) (*net.TCPConn, error) {
	conn, ipv4Err := net.DialTCP("tcp", nil, &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: port})
	if ipv4Err == nil {
		return conn, nil
	}
	conn, err := net.DialTCP("tcp", nil, &net.TCPAddr{IP: net.IPv6loopback, Port: port})
	if err != nil {
		return nil, ipv4Err
	}
	return conn, nil
}
