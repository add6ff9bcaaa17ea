package control

import (
	"net"
	"syscall"
)

// PeerPID returns the id of the process that listens at the other end of conn, even if
// that has not accepted it. The id is 0 for a process in another container.
func PeerPID(conn net.Conn) int {
	raw, err := conn.(syscall.Conn).SyscallConn()
	if err != nil {
		return 0
	}
	var pid int
	_ = raw.Control(func(fd uintptr) {
		if peer, err := syscall.GetsockoptUcred(int(fd), syscall.SOL_SOCKET, syscall.SO_PEERCRED); err == nil {
			pid = int(peer.Pid)
		}
	})
	return pid
}
