//go:build !linux

package host

import "syscall"

// namespaces is never called, since only Linux has the embedded cluster.
func namespaces(bool) *syscall.SysProcAttr { return nil }
