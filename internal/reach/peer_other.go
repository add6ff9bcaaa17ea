//go:build !linux

package reach

import "net"

func checkPeer(_, _ *net.TCPAddr) error { return nil }
