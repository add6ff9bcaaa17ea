//go:build !linux

package embedded

import "github.com/seatrial/seatrial/internal/sys/reexec"

// clusterProcesses is empty, because the embedded cluster needs Linux's namespaces.
var clusterProcesses map[string]func(*reexec.Link) error

// launchOnHost is never called, for the same reason.
var launchOnHost func() int
