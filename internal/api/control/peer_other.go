//go:build !linux

package control

import "net"

// PeerPID needs Linux's way to name the process at the other end of a socket.
func PeerPID(net.Conn) int { return 0 }
