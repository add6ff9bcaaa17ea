package launch

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

// ignoreSignals does what signal.Ignore does; importing that would delay our init.
func ignoreSignals(signals ...unix.Signal) error {
	const ignore, signalSetSize = 1, 8
	action := [4]uintptr{ignore}
	for _, signal := range signals {
		_, _, errno := unix.RawSyscall6(unix.SYS_RT_SIGACTION, uintptr(signal), uintptr(unsafe.Pointer(&action)), 0, signalSetSize, 0, 0)
		if errno != 0 {
			return errno
		}
	}
	return nil
}
