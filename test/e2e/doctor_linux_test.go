package e2e

import (
	"cmp"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/seatrial/seatrial/internal/clustertest"
)

// refusal makes the kernel fail a system call, when one argument is a value or has one of its bits.
type refusal struct {
	call, argument uint32
	comparison     uint16
	value          uint32
	errno          unix.Errno
}

// refuse binds this thread and the processes that it starts, as Docker binds a container.
func refuse(t *testing.T, refusals []refusal) {
	const load, firstArgument = unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, 16
	var program []unix.SockFilter
	for _, r := range refusals {
		program = append(program,
			unix.SockFilter{Code: load}, unix.SockFilter{Code: unix.BPF_JMP | unix.BPF_JEQ, K: r.call, Jf: 3},
			unix.SockFilter{Code: load, K: firstArgument + 8*r.argument},
			unix.SockFilter{Code: unix.BPF_JMP | r.comparison, K: r.value, Jf: 1},
			unix.SockFilter{Code: unix.BPF_RET, K: unix.SECCOMP_RET_ERRNO | uint32(r.errno)})
	}
	program = append(program, unix.SockFilter{Code: unix.BPF_RET, K: unix.SECCOMP_RET_ALLOW})
	runtime.LockOSThread() // and never unlocked, so that the thread ends with the test
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		t.Fatal(err)
	}
	filter := &unix.SockFprog{Len: uint16(len(program)), Filter: &program[0]}
	if _, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, 0, uintptr(unsafe.Pointer(filter))); errno != 0 {
		t.Fatal(errno)
	}
}

// writeFakeTools returns a folder with a shell script for each tool.
func writeFakeTools(t *testing.T, scripts map[string]string) string {
	dir := t.TempDir()
	for tool, script := range scripts {
		// Written by another process: a file that we held open could be busy in a parallel fork.
		write := exec.Command("sh", "-c", `printf '#!/bin/sh\n%s\n' "$1" >"$0" && chmod +x "$0"`, filepath.Join(dir, tool), script)
		if err := write.Run(); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func TestDoctor(t *testing.T) {
	t.Parallel()
	binary := clustertest.Binary(t)
	for name, c := range map[string]struct {
		refusals []refusal
		// tools are all that is on the PATH.
		tools  map[string]string
		home   string
		status int
		want   []string
	}{
		"a machine that works, with no tools": {want: []string{
			`\Aembedded cluster +ok +it starts`, `^kernel +ok +Linux \d`, `^user namespaces +ok`, `^overlayfs +ok`,
			`^veth +ok`, `^nftables +ok`, `^network policies +ok`, `^packet sockets +ok`,
			`^pods' files +(ok +on disk|off .*SEATRIAL_HOME)`,
			`^state folder +ok`, `^cache folder +ok`, `^disk .*B free`, `^free memory .*B`,
			`^go +off .*install Go`, `^docker or podman +off`, `^engine for kind +off .*install Docker`,
		}},
		"Docker's filter, and an engine that answers": {
			refusals: []refusal{
				{unix.SYS_CLONE, 0, unix.BPF_JSET, unix.CLONE_NEWUSER, unix.EPERM},
				{unix.SYS_CLONE3, 0, unix.BPF_JGE, 0, unix.ENOSYS},
			},
			tools:  map[string]string{"go": "echo go1.26.3", "podman": "test $1 = info"},
			status: 3,
			want: []string{
				`^embedded cluster +off`, `^user namespaces +off .*(seccomp=unconfined|sysctl -w)`,
				`^go +ok .*go1.26.3$`, `^engine for kind +ok +podman`,
			},
		},
		"a kernel with no modules, and tools that fail": {
			refusals: []refusal{
				{unix.SYS_MOUNT, 4, unix.BPF_JGT, 0, unix.ENODEV}, // Of the mounts that doctor tries, only the overlay has options.
				{unix.SYS_SOCKET, 0, unix.BPF_JEQ, unix.AF_NETLINK, unix.EPROTONOSUPPORT},
				{unix.SYS_SOCKET, 0, unix.BPF_JEQ, unix.AF_PACKET, unix.EAFNOSUPPORT},
			},
			tools: map[string]string{
				"go": "echo no GOROOT >&2; exit 2", "docker": "echo permission denied >&2; exit 1", "podman": "exit 1",
			},
			status: 3,
			want: []string{
				`^user namespaces +ok`, `^overlayfs +off .*no such device.*modprobe -a overlay`,
				`^veth +off .*modprobe -a veth`, `^nftables +off .*modprobe -a nf_tables`, `^network policies +off .*nft_ct`,
				`^packet sockets +off .*af_packet`, `^go +off .*no GOROOT`,
				`^docker or podman +off .*usermod -aG docker`, `^engine for kind +off .*usermod -aG docker.*podman does not answer`,
			},
		},
		"a home that cannot be made": {
			home:   "/dev/null/home",
			status: 3,
			want:   []string{`^embedded cluster +off`, `^state folder +off .*SEATRIAL_HOME`, `^cache folder +off .*SEATRIAL_HOME`},
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir := writeFakeTools(t, c.tools)
			if c.refusals != nil {
				refuse(t, c.refusals)
			}
			cmd := exec.Command(binary, "doctor")
			cmd.Env = []string{"PATH=" + dir, "SEATRIAL_HOME=" + cmp.Or(c.home, filepath.Join(dir, "home"))}
			output, _ := cmd.CombinedOutput()
			t.Logf("%s", output)
			if cmd.ProcessState.ExitCode() != c.status {
				t.Errorf("%v, want status %d", cmd.ProcessState, c.status)
			}
			for _, want := range c.want {
				if !regexp.MustCompile("(?m)" + want).Match(output) {
					t.Errorf("the output lacks %s", want)
				}
			}
		})
	}
}
