package role

import (
	"context"
	"net"
	"os"
	"path/filepath"
	"time"

	"github.com/seatrial/seatrial/internal/cluster/embedded/control"
	"github.com/seatrial/seatrial/internal/cluster/sidecar"
	"github.com/seatrial/seatrial/internal/kube"
	"github.com/seatrial/seatrial/internal/reexec"
	"github.com/seatrial/seatrial/internal/role/certmanager"
)

// folderCheck is how often a sidecar looks whether its environment is still there.
const folderCheck = 2 * time.Second

// runSidecar is cert-manager for a cluster that has no supervisor.
func runSidecar(parent *reexec.Link) error {
	reexec.CloseStrayFiles()
	var settings sidecar.Settings
	if err := parent.Receive(&settings); err != nil {
		return err
	}
	client, err := kube.NewRemote(settings.Kubeconfig)
	if err != nil {
		return err
	}
	listener, err := control.WithSocketPath(settings.Dir, sidecar.Socket, func(path string) (net.Listener, error) {
		_ = os.Remove(path)
		return net.Listen("unix", path)
	})
	if err != nil {
		return err
	}
	go exitOnRequest(listener)
	go func() {
		if _ = parent.Receive(nil); !settings.Kept {
			os.Exit(0)
		}
		for range time.Tick(folderCheck) {
			if _, err := os.Stat(filepath.Join(settings.Dir, sidecar.Socket)); err != nil {
				os.Exit(0)
			}
		}
	}()
	return certmanager.Run(context.Background(), client.REST, func() { _ = parent.Send(nil) })
}

func exitOnRequest(listener net.Listener) {
	for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
		if _, err := conn.Read(make([]byte, 1)); err == nil {
			os.Exit(0)
		}
		_ = conn.Close()
	}
}
