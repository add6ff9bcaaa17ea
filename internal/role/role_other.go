//go:build !linux

package role

import "github.com/seatrial/seatrial/internal/reexec"

// The embedded cluster needs Linux's namespaces.
var clusterRoles map[string]func(*reexec.Link) error
