//go:build !linux

package portforward

import "net"

func checkPeer(_, _ *net.TCPAddr) error { return nil }
