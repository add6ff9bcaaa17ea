// Package egress carries connections from the cluster to the outside. The control
// plane passes Ethernet frames over a socket to the supervisor, where a network stack
// in user space turns them into ordinary connections of the user's.
package egress

import (
	"context"
	"net"
	"os"

	"github.com/containers/gvisor-tap-vsock/pkg/types"
	"github.com/containers/gvisor-tap-vsock/pkg/virtualnetwork"
	"golang.org/x/sys/unix"

	"github.com/seatrial/seatrial/internal/embedded/network"
)

// The link's addresses are link-local, which the gateway never passes on. That
// also keeps pods from a cloud machine's metadata service.
const (
	subnet     = "169.254.77.0/24"
	gatewayIP  = "169.254.77.1"
	clusterIP  = "169.254.77.2"
	gatewayMAC = "02:5e:a7:00:00:01"
	mtu        = 1500

	// Resolver looks names up as the user's machine does.
	Resolver = gatewayIP + ":53"
)

// Serve starts the gateway in this network namespace, and returns the socket to pass to Connect.
func Serve() (*os.File, error) {
	gateway, err := virtualnetwork.New(&types.Configuration{
		MTU: mtu, Subnet: subnet, GatewayIP: gatewayIP, GatewayMacAddress: gatewayMAC,
		NAT: map[string]string{network.HostIP: "127.0.0.1"},
	})
	if err != nil {
		return nil, err
	}
	ends, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_SEQPACKET|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	ours := os.NewFile(uintptr(ends[0]), "egress")
	defer func() { _ = ours.Close() }()
	conn, err := net.FileConn(ours)
	if err != nil {
		return nil, err
	}
	// AcceptBess returns only when the control plane has exited.
	go func() { _ = gateway.AcceptBess(context.Background(), conn) }()
	return os.NewFile(uintptr(ends[1]), "egress"), nil
}
