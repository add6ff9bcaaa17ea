package embedded

import (
	"context"
	"fmt"
	"log"
	"net"
	"os"
	"path/filepath"

	"github.com/seatrial/seatrial/internal/api/control"
	"github.com/seatrial/seatrial/internal/cluster/daemon"
	"github.com/seatrial/seatrial/internal/embedded/certmanager"
	"github.com/seatrial/seatrial/internal/kube"
	"github.com/seatrial/seatrial/internal/portforward"
	"github.com/seatrial/seatrial/internal/sys/accept"
	"github.com/seatrial/seatrial/internal/sys/reexec"
)

// daemonFunc is a daemon's job. It answers the parent once it is ready, and returns only if it fails.
type daemonFunc func(parent *reexec.Link, client *kube.Client, settings daemon.Settings) error

// runDaemon runs serve until the daemon is asked to exit or its environment is gone.
// It also exits with its parent, unless that has detached it.
func runDaemon(parent *reexec.Link, kind daemon.Kind, serve daemonFunc) error {
	reexec.CloseStrayFiles()
	var settings daemon.Settings
	if err := parent.Receive(&settings); err != nil {
		return err
	}
	client, err := kube.NewRemote(settings.Kubeconfig)
	if err != nil {
		return err
	}
	socket := filepath.Join(settings.Dir, kind.Socket())
	_ = os.Remove(socket)
	listener, err := control.Listen(settings.Dir, kind.Socket())
	if err != nil {
		return err
	}
	own, err := os.Stat(socket)
	if err != nil {
		return err
	}
	go exitOnRequest(accept.Retrying(listener, nil))
	go func() {
		// A second message detaches the daemon, and an error means that the parent is gone.
		if err := parent.Receive(nil); err == nil || settings.Kept {
			control.AwaitRemoval(socket, own)
		}
		os.Exit(0)
	}()
	return serve(parent, client, settings)
}

func serveCertManager(parent *reexec.Link, client *kube.Client, _ daemon.Settings) error {
	return certmanager.Run(context.Background(), client, func() { _ = parent.Send(nil) })
}

// serveForwards answers the parent with the local ports that the forwards got.
func serveForwards(parent *reexec.Link, client *kube.Client, settings daemon.Settings) error {
	for i, forward := range settings.Forwards {
		listener, err := listenFor(forward)
		if err != nil {
			return fmt.Errorf("%q: %w", forward.Name, err)
		}
		settings.Forwards[i].Port = listener.Addr().(*net.TCPAddr).Port
		go portforward.Forward(context.Background(), listener, client, forward.To, func(err error) { log.Print(err) })
	}
	_ = parent.Send(settings.Forwards)
	select {}
}

// listenFor opens the port that the user chose. If there is none, it prefers
// the port that the forward had before, and falls back on any free one.
func listenFor(forward daemon.Forward) (*net.TCPListener, error) {
	if forward.Local != 0 {
		return portforward.Listen(forward.Local)
	}
	if listener, err := portforward.Listen(forward.Port); err == nil {
		return listener, nil
	}
	return portforward.Listen(0)
}

// exitOnRequest exits on the first byte that a client sends. A client that sends
// nothing is only checking that the daemon runs.
func exitOnRequest(listener net.Listener) {
	for {
		conn, err := listener.Accept()
		if err != nil {
			return
		}
		go func() {
			if _, err := conn.Read(make([]byte, 1)); err == nil {
				os.Exit(0)
			}
			_ = conn.Close()
		}()
	}
}
