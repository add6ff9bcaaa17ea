package embedded

import (
	"cmp"
	"context"
	"fmt"
	"log"
	"net"
	"os"
	"path/filepath"
	"time"

	"github.com/seatrial/seatrial/internal/api/control"
	"github.com/seatrial/seatrial/internal/cluster/daemon"
	"github.com/seatrial/seatrial/internal/embedded/certmanager"
	"github.com/seatrial/seatrial/internal/kube"
	"github.com/seatrial/seatrial/internal/portforward"
	"github.com/seatrial/seatrial/internal/sys/reexec"
)

// folderCheck is how often a sidecar looks whether its environment is still there.
const folderCheck = 2 * time.Second

// runSidecar does work, which answers the parent, until it is asked to exit.
func runSidecar(parent *reexec.Link, kind daemon.Kind, work func(*reexec.Link, *kube.Client, daemon.Settings) error) error {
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
	go exitOnRequest(listener)
	go func() {
		if parent.Receive(nil) != nil && !settings.Kept {
			os.Exit(0)
		}
		for range time.Tick(folderCheck) {
			// A later environment of the same project has the same path.
			if current, err := os.Stat(socket); err != nil || !os.SameFile(own, current) {
				os.Exit(0)
			}
		}
	}()
	return work(parent, client, settings)
}

func certManagerBeside(parent *reexec.Link, client *kube.Client, _ daemon.Settings) error {
	return certmanager.Run(context.Background(), client, func() { _ = parent.Send(nil) })
}

// forward answers with the ports that it got.
func forward(parent *reexec.Link, client *kube.Client, settings daemon.Settings) error {
	for i, wanted := range settings.Forwards {
		listener, err := portforward.Listen(cmp.Or(wanted.Local, wanted.Port))
		if err != nil && wanted.Local == 0 {
			listener, err = portforward.Listen(0)
		}
		if err != nil {
			return fmt.Errorf("%q: %w", wanted.Name, err)
		}
		settings.Forwards[i].Port = listener.Addr().(*net.TCPAddr).Port
		go portforward.Forward(context.Background(), listener, client, wanted.To, func(err error) { log.Print(err) })
	}
	_ = parent.Send(settings.Forwards)
	select {}
}

func exitOnRequest(listener net.Listener) {
	for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
		if _, err := conn.Read(make([]byte, 1)); err == nil {
			os.Exit(0)
		}
		_ = conn.Close()
	}
}
