package reach

import (
	"net"
	"os"

	"github.com/vishvananda/netlink"
)

// isStrangers reports whether a user other than ours and root opened a loopback
// connection. A kernel without socket diagnostics cannot tell.
func isStrangers(conn net.Conn) bool {
	peer, err := netlink.SocketGet(conn.RemoteAddr(), conn.LocalAddr())
	return err == nil && peer.UID != 0 && int(peer.UID) != os.Geteuid()
}
