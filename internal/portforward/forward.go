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
)

// restartLimit is how long a forward holds a connection while no pod takes it.
const restartLimit = 30 * time.Second

var (
	errStranger = errors.New("refused a connection of another user of this machine")
	errHungUp   = errors.New("refused a connection that was closed before its user could be told")
)

// Listen opens a port on loopback; with 0, any.
func Listen(port int) (*net.TCPListener, error) {
	return net.ListenTCP("tcp4", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: port})
}

// Forward looks for a pod anew for each connection, until ctx ends. It tells failed
// why it dropped one.
func Forward(ctx context.Context, listener net.Listener, client *kube.Client, to config.Destination, failed func(error)) {
	defer context.AfterFunc(ctx, func() { _ = listener.Close() })()
	for local, err := listener.Accept(); err == nil; local, err = listener.Accept() {
		go func() {
			defer func() { _ = local.Close() }()
			if err := checkPeer(local.LocalAddr().(*net.TCPAddr), local.RemoteAddr().(*net.TCPAddr)); err != nil {
				// One that has hung up and sent nothing was only probing the port.
				if !errors.Is(err, errHungUp) || hasSent(local) {
					failed(fmt.Errorf("%s: %w", to, err))
				}
				return
			}
			remote, err := dial(ctx, client, restartLimit, to, "")
			if err == nil {
				err = splice(ctx, local, local, remote)
			}
			if err != nil && ctx.Err() == nil {
				failed(err)
			}
		}()
	}
}

func hasSent(closed net.Conn) bool {
	n, _ := closed.Read(make([]byte, 1))
	return n > 0
}

// splice copies both ways until remote or ctx ends, and returns a refusal of remote's.
// It reads local through input.
func splice(ctx context.Context, input io.Reader, local, remote net.Conn) error {
	closeBoth := func() { _, _ = local.Close(), remote.Close() }
	defer closeBoth()
	defer context.AfterFunc(ctx, closeBoth)()
	go func() {
		_, err := io.Copy(remote, input)
		if half, ok := remote.(interface{ CloseWrite() error }); ok && err == nil {
			_ = half.CloseWrite()
		} else {
			_ = remote.Close()
		}
	}()
	if _, err := io.Copy(local, remote); errors.Is(err, errRefused) {
		return err
	}
	return nil
}
