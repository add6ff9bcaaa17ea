package seccomp

import (
	"encoding/binary"
	"slices"
	"testing"

	"golang.org/x/net/bpf"
	"golang.org/x/sys/unix"
	"pgregory.net/rapid"
)

// run evaluates a filter for a system call, without installing it.
func run(t *testing.T, filter []unix.SockFilter, arch, call uint32) uint32 {
	t.Helper()
	var program []bpf.Instruction
	for _, step := range filter {
		program = append(program, bpf.RawInstruction{Op: step.Code, Jt: step.Jt, Jf: step.Jf, K: step.K}.Disassemble())
	}
	vm, err := bpf.NewVM(program)
	if err != nil {
		t.Fatal(err)
	}
	// This interpreter is made for packets, so it loads words in big-endian order.
	result, err := vm.Run(binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint32(nil, call), arch))
	if err != nil {
		t.Fatal(err)
	}
	return uint32(result)
}

func TestAFilterStopsExactlyItsCalls(t *testing.T) {
	number := rapid.Uint32Range(0, 40)
	rapid.Check(t, func(r *rapid.T) {
		calls, call := rapid.SliceOfN(number, 0, 30).Draw(r, "calls"), number.Draw(r, "call")
		filter := newFilter(calls, unix.EPERM)
		var want uint32 = unix.SECCOMP_RET_ALLOW
		if got := run(t, filter, unix.AUDIT_ARCH_I386, call); got != want {
			r.Fatalf("on another architecture: got %#x, want %#x", got, want)
		}
		if slices.Contains(calls, call) {
			want = unix.SECCOMP_RET_ERRNO | uint32(unix.EPERM)
		}
		if got := run(t, filter, auditArch, call); got != want {
			r.Fatalf("got %#x, want %#x", got, want)
		}
	})
}

func TestTheNodesFilters(t *testing.T) {
	const (
		allowed  = unix.SECCOMP_RET_ALLOW
		succeeds = unix.SECCOMP_RET_ERRNO
		refused  = unix.SECCOMP_RET_ERRNO | uint32(unix.EPERM)
	)
	for name, c := range map[string]struct {
		filter     []unix.SockFilter
		call, want uint32
	}{
		"chown":                     {ignoreChownFilter(), unix.SYS_FCHOWNAT, succeeds},
		"chmod":                     {ignoreChownFilter(), unix.SYS_FCHMODAT, allowed},
		"read":                      {runtimeDefaultFilter(false), unix.SYS_READ, allowed},
		"mount":                     {runtimeDefaultFilter(false), unix.SYS_MOUNT, refused},
		"mount with CAP_SYS_ADMIN":  {runtimeDefaultFilter(true), unix.SYS_MOUNT, allowed},
		"keyctl with CAP_SYS_ADMIN": {runtimeDefaultFilter(true), unix.SYS_KEYCTL, refused},
	} {
		if got := run(t, c.filter, auditArch, c.call); got != c.want {
			t.Errorf("%s: got %#x, want %#x", name, got, c.want)
		}
	}
}
