package launch

import (
	"errors"
	"syscall"

	"golang.org/x/sys/unix"
)

// AllCapabilities lists every capability that the kernel knows. Made ambient,
// they survive an exec by a user that is not root in its user namespace.
func AllCapabilities() []uintptr {
	var all []uintptr
	for capability := uintptr(0); ; capability++ {
		if errors.Is(unix.Prctl(unix.PR_CAPBSET_READ, capability, 0, 0, 0), unix.EINVAL) {
			return all
		}
		all = append(all, capability)
	}
}

func (p Process) has(capability uintptr) bool { return p.Capabilities&(1<<capability) != 0 }

// dropPrivileges leaves this thread with the process's user and capabilities.
// As under other runtimes, a user other than root loses the latter at exec.
func (p Process) dropPrivileges() error {
	var kept uint64
	for _, capability := range AllCapabilities() {
		if p.has(capability) {
			kept |= 1 << capability
		} else if err := unix.Prctl(unix.PR_CAPBSET_DROP, capability, 0, 0, 0); err != nil {
			return err
		}
	}
	if !p.SingleID {
		if err := p.switchUser(); err != nil {
			return err
		}
	}
	// The empty inheritable set also empties the ambient one.
	low, high := uint32(kept), uint32(kept>>32)
	sets := [2]unix.CapUserData{{Effective: low, Permitted: low}, {Effective: high, Permitted: high}}
	return unix.Capset(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &sets[0])
}

func (p Process) switchUser() error {
	if err := unix.Prctl(unix.PR_SET_KEEPCAPS, 1, 0, 0, 0); err != nil {
		return err
	}
	if err := unix.Setgroups(p.Groups); err != nil {
		return err
	}
	// Raw calls change this thread alone; exec ends the others.
	if _, _, errno := syscall.RawSyscall(unix.SYS_SETGID, uintptr(p.GID), 0, 0); errno != 0 {
		return errno
	}
	if _, _, errno := syscall.RawSyscall(unix.SYS_SETUID, uintptr(p.UID), 0, 0); errno != 0 {
		return errno
	}
	return nil
}
