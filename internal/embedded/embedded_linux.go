package embedded

import (
	"os"
	"runtime"

	"github.com/seatrial/seatrial/internal/embedded/controlplane"
	"github.com/seatrial/seatrial/internal/embedded/node"
	"github.com/seatrial/seatrial/internal/embedded/probe"
	"github.com/seatrial/seatrial/internal/embedded/supervisor"
	"github.com/seatrial/seatrial/internal/sys/reexec"
)

var clusterRoles = map[string]func(*reexec.Link) error{
	reexec.Supervisor:   supervisor.Main,
	reexec.ControlPlane: controlplane.Main,
	reexec.Node:         node.Main,
	reexec.Probe:        probe.Main,
	reexec.Remover:      removeAll,
}

func removeAll(parent *reexec.Link) error {
	var paths []string
	if err := parent.Receive(&paths); err != nil {
		return err
	}
	for _, path := range paths {
		if err := os.RemoveAll(path); err != nil {
			return err
		}
	}
	return parent.Send(nil)
}

// /proc/self shows the main thread's namespaces. Keeping that thread for main
// stops it from being lent to a goroutine that enters a pod's.
func init() {
	if _, isRole := reexec.ChildName(); isRole {
		runtime.LockOSThread()
	}
}
