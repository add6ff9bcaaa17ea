//go:build !linux

package control

import (
	"net"
	"syscall"
)

// Signal needs Linux's way to name the process at the other end of a socket.
func Signal(net.Conn, syscall.Signal) {}
