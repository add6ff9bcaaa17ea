package control

import (
	"net"
	"syscall"
)

// Signal sends a signal to the process that listens at the other end of conn,
// even if that has not accepted it.
func Signal(conn net.Conn, signal syscall.Signal) {
	raw, err := conn.(syscall.Conn).SyscallConn()
	if err != nil {
		return
	}
	_ = raw.Control(func(fd uintptr) {
		// The id is 0 for a process in another container.
		if peer, err := syscall.GetsockoptUcred(int(fd), syscall.SOL_SOCKET, syscall.SO_PEERCRED); err == nil && peer.Pid > 0 {
			_ = syscall.Kill(int(peer.Pid), signal)
		}
	})
}
