package role

import (
	"runtime"

	"github.com/seatrial/seatrial/internal/reexec"
	"github.com/seatrial/seatrial/internal/role/controlplane"
	"github.com/seatrial/seatrial/internal/role/node"
	"github.com/seatrial/seatrial/internal/role/supervisor"
)

var clusterRoles = map[string]func(*reexec.Link) error{
	reexec.Supervisor:   supervisor.Main,
	reexec.ControlPlane: controlplane.Main,
	reexec.Node:         node.Main,
}

// /proc/self shows the main thread's namespaces. Keeping that thread for main
// stops it from being lent to a goroutine that enters a pod's.
func init() {
	if _, isRole := reexec.Role(); isRole {
		runtime.LockOSThread()
	}
}
