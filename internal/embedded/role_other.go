//go:build !linux

package embedded

import "github.com/seatrial/seatrial/internal/sys/reexec"

// The embedded cluster needs Linux's namespaces.
var clusterRoles map[string]func(*reexec.Link) error
