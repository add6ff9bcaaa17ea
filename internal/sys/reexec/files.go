package reexec

import (
	"os"
	"strconv"

	"golang.org/x/sys/unix"
)

// CloseStrayFiles drops what the user's shell left open. Held by a process in
// the background, a pipe would never let its reader finish.
func CloseStrayFiles() {
	entries, _ := os.ReadDir("/proc/self/fd")
	for _, entry := range entries {
		fd, _ := strconv.Atoi(entry.Name())
		flags, err := unix.FcntlInt(uintptr(fd), unix.F_GETFD, 0)
		if fd > unix.Stderr && err == nil && flags&unix.FD_CLOEXEC == 0 {
			_ = unix.Close(fd)
		}
	}
}
