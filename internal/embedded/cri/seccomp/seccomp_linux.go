// Package seccomp installs the two system call filters that a node uses.
//
// The container launcher imports it, so it must keep to that package's short
// list of imports.
package seccomp

import (
	"fmt"
	"unsafe"

	"golang.org/x/sys/unix"
)

// IgnoreChown makes every change of a file's owner succeed without effect, in
// this process and its descendants. With one user id there is no other owner,
// yet the kubelet starts no pod until it has handed the pod its token.
func IgnoreChown() error {
	return install(ignoreChownFilter(), unix.SECCOMP_FILTER_FLAG_TSYNC)
}

func ignoreChownFilter() []unix.SockFilter {
	calls := append([]uint32{unix.SYS_FCHOWN, unix.SYS_FCHOWNAT}, legacyChownCalls()...)
	return newFilter(calls, 0)
}

// RuntimeDefault makes the calling thread refuse the calls that container
// runtimes' default profiles refuse and that need no capability in a user
// namespace. A container with CAP_SYS_ADMIN keeps those for mounts and namespaces.
func RuntimeDefault(sysAdmin bool) error {
	return install(runtimeDefaultFilter(sysAdmin), 0)
}

func runtimeDefaultFilter(sysAdmin bool) []unix.SockFilter {
	calls := []uint32{
		unix.SYS_ADD_KEY, unix.SYS_KEYCTL, unix.SYS_REQUEST_KEY, unix.SYS_USERFAULTFD, unix.SYS_PIVOT_ROOT,
		unix.SYS_IO_URING_SETUP, unix.SYS_IO_URING_ENTER, unix.SYS_IO_URING_REGISTER,
	}
	if !sysAdmin {
		calls = append(calls, unix.SYS_UNSHARE, unix.SYS_SETNS, unix.SYS_MOUNT, unix.SYS_UMOUNT2,
			unix.SYS_FSOPEN, unix.SYS_OPEN_TREE, unix.SYS_MOVE_MOUNT, unix.SYS_BPF, unix.SYS_PERF_EVENT_OPEN)
	}
	return newFilter(calls, unix.EPERM)
}

// newFilter returns a BPF program that makes calls return errno without running. It allows
// all other calls, and all those of another architecture, whose numbers differ.
func newFilter(calls []uint32, errno unix.Errno) []unix.SockFilter {
	const (
		load                     = unix.BPF_LD | unix.BPF_W | unix.BPF_ABS
		jumpIfEqual              = unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K
		numberOffset, archOffset = 0, 4
	)
	program := []unix.SockFilter{
		{Code: load, K: archOffset},
		{Code: jumpIfEqual, K: auditArch, Jf: uint8(len(calls) + 1)},
		{Code: load, K: numberOffset},
	}
	for i, call := range calls {
		program = append(program, unix.SockFilter{Code: jumpIfEqual, K: call, Jt: uint8(len(calls) - i)})
	}
	return append(program,
		unix.SockFilter{Code: unix.BPF_RET, K: unix.SECCOMP_RET_ALLOW},
		unix.SockFilter{Code: unix.BPF_RET, K: unix.SECCOMP_RET_ERRNO | uint32(errno)},
	)
}

func install(program []unix.SockFilter, flags uintptr) error {
	filter := unix.SockFprog{Len: uint16(len(program)), Filter: &program[0]}
	// SPEC_ALLOW keeps older kernels from slowing every filtered process.
	flags |= unix.SECCOMP_FILTER_FLAG_SPEC_ALLOW
	_, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, flags, uintptr(unsafe.Pointer(&filter)))
	if errno != 0 {
		return fmt.Errorf("installing a seccomp filter: %w", errno)
	}
	return nil
}
