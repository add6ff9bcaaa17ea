package portforward

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"time"

	"github.com/seatrial/seatrial/internal/kube"
	"github.com/seatrial/seatrial/internal/project/config"
	"github.com/seatrial/seatrial/internal/sys/accept"
)

// forwardTimeout is how long a forward holds a connection while no pod accepts it, as during a restart.
const forwardTimeout = 30 * time.Second

var (
	errOtherUser  = errors.New("refused a connection of another user of this machine")
	errPeerClosed = errors.New("refused a connection that was closed before its user could be told")
)

// Listen opens a port on loopback. Port 0 picks a free one.
func Listen(port int) (*net.TCPListener, error) {
	return net.ListenTCP("tcp4", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: port})
}

// Forward passes the listener's connections on to a destination until ctx ends. It picks
// a pod for each connection, and calls failed with the reason when it drops one.
func Forward(ctx context.Context, listener net.Listener, client *kube.Client, to config.Destination, failed func(error)) {
	defer context.AfterFunc(ctx, func() { _ = listener.Close() })()
	listener = accept.Retrying(listener, func(err error) { failed(fmt.Errorf("%s: %w", to, err)) })
	for {
		local, err := listener.Accept()
		if err != nil {
			return
		}
		go func() {
			defer func() { _ = local.Close() }()
			if err := forwardConn(ctx, local, client, to); err != nil {
				failed(err)
			}
		}()
	}
}

func forwardConn(ctx context.Context, local net.Conn, client *kube.Client, to config.Destination) error {
	if err := checkPeer(local.LocalAddr().(*net.TCPAddr), local.RemoteAddr().(*net.TCPAddr)); err != nil {
		if errors.Is(err, errPeerClosed) && !hasSent(local) {
			return nil // The client was only checking that the port is open.
		}
		return fmt.Errorf("%s: %w", to, err)
	}
	remote, err := dial(ctx, client, forwardTimeout, to, "")
	if err != nil {
		return unlessCancelled(ctx, err)
	}
	return unlessCancelled(ctx, splice(ctx, local, local, remote))
}

func unlessCancelled(ctx context.Context, err error) error {
	select {
	case <-ctx.Done():
		return nil
	default:
		return err
	}
}

func hasSent(closed net.Conn) bool {
	n, _ := closed.Read(make([]byte, 1))
	return n > 0
}

// splice copies both ways until remote or ctx ends, reading local through input.
// It returns an error only if the pod refused the connection.
func splice(ctx context.Context, input io.Reader, local, remote net.Conn) error {
	defer context.AfterFunc(ctx, func() {
		_ = local.Close()
		_ = remote.Close()
	})()
	client := struct {
		io.Reader
		io.WriteCloser
	}{input, local}
	if err := accept.Join(client, remote); errors.Is(err, errRefused) {
		return err
	}
	return nil
}
