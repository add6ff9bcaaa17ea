package embedded

import (
	"runtime"

	"github.com/seatrial/seatrial/internal/embedded/builder"
	"github.com/seatrial/seatrial/internal/embedded/controlplane"
	"github.com/seatrial/seatrial/internal/embedded/hostlaunch"
	"github.com/seatrial/seatrial/internal/embedded/node"
	"github.com/seatrial/seatrial/internal/embedded/probe"
	"github.com/seatrial/seatrial/internal/embedded/supervisor"
	"github.com/seatrial/seatrial/internal/sys/host"
	"github.com/seatrial/seatrial/internal/sys/reexec"
)

// clusterProcesses has the main function of each child process that needs Linux.
var clusterProcesses = map[string]func(*reexec.Link) error{
	reexec.Supervisor:   supervisor.Main,
	reexec.ControlPlane: controlplane.Main,
	reexec.Node:         node.Main,
	reexec.Probe:        probe.Main,
	reexec.Builder:      builder.Main,
	reexec.Remover:      host.RemoverMain,
}

var launchOnHost = hostlaunch.Main

// /proc/self shows the namespaces of the main thread. Locking that thread to the main
// goroutine keeps Go from scheduling on it a goroutine that enters a pod's namespaces.
func init() {
	if _, isChild := reexec.ChildName(); isChild {
		runtime.LockOSThread()
	}
}
