//go:build !linux

package reach

import "net"

func isStrangers(net.Conn) bool { return false }
