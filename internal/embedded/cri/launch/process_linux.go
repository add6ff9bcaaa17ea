package launch

import (
	"errors"
	"fmt"
	"os"
	"path"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/seatrial/seatrial/internal/embedded/cri/seccomp"
)

// execute replaces the launcher with the process.
func (p Process) execute() error {
	program, err := p.prepare()
	if err != nil {
		return err
	}
	if err := p.dropPrivileges(); err != nil {
		return fmt.Errorf("becoming user %d: %w", p.UID, err)
	}
	return explainExec(program, syscall.Exec(program, p.Args, p.environment()))
}

// runInSiblingNamespace runs the process in a user namespace like its
// container's, which a threaded program cannot join, and exits as it does.
func (p Process) runInSiblingNamespace(socket *os.File) error {
	outside := p
	for _, ids := range p.UserMap {
		if ids.ContainerID == p.UID {
			outside.UID = ids.HostID // the terminal's owner
		}
	}
	program, err := outside.prepare()
	if err != nil {
		return err
	}
	attributes := p.SiblingAttributes()
	attributes.Pdeathsig = syscall.SIGKILL
	child, err := os.StartProcess(program, p.Args, &os.ProcAttr{
		Env:   p.environment(),
		Files: []*os.File{os.Stdin, os.Stdout, os.Stderr},
		Sys:   attributes,
	})
	if err != nil {
		return explainExec(program, errors.Unwrap(err))
	}
	_ = socket.Close()
	// The terminal's signals are for the child alone.
	if err := ignoreSignals(unix.SIGINT, unix.SIGQUIT, unix.SIGTSTP); err != nil {
		return err
	}
	state, err := child.Wait()
	if err != nil {
		return err
	}
	os.Exit(ExitCode(state))
	return nil
}

// SiblingAttributes starts a program as the process's user, in a user namespace like its container's.
func (p Process) SiblingAttributes() *syscall.SysProcAttr {
	attributes := p.NestedAttributes()
	if !p.SingleID {
		attributes.Credential = &syscall.Credential{Uid: uint32(p.UID), Gid: uint32(p.GID)}
		for _, group := range p.Groups {
			attributes.Credential.Groups = append(attributes.Credential.Groups, uint32(group))
		}
	}
	return attributes
}

// NestedAttributes starts a process in a user namespace that has UID and GID.
// In a cluster with one user, that user appears as them.
func (p Process) NestedAttributes() *syscall.SysProcAttr {
	if !p.SingleID {
		return &syscall.SysProcAttr{
			Cloneflags: unix.CLONE_NEWUSER, UidMappings: p.UserMap, GidMappings: p.GroupMap, GidMappingsEnableSetgroups: true,
		}
	}
	return &syscall.SysProcAttr{
		Cloneflags:  unix.CLONE_NEWUSER,
		UidMappings: []syscall.SysProcIDMap{{ContainerID: p.UID, HostID: 0, Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{ContainerID: p.GID, HostID: 0, Size: 1}},
	}
}

// ExitCode returns a finished process's status as a shell would.
func ExitCode(state *os.ProcessState) int {
	if status, ok := state.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return 128 + int(status.Signal())
	}
	return state.ExitCode()
}

// prepare takes the steps that need privileges and returns the program's path.
func (p Process) prepare() (string, error) {
	if err := os.Chdir(p.Dir); err != nil {
		return "", err
	}
	program, err := p.findProgram()
	if err != nil {
		return "", err
	}
	if p.Terminal {
		if err := p.openTerminal(); err != nil {
			return "", fmt.Errorf("opening a terminal: %w", err)
		}
	}
	if p.NoNewPrivileges {
		if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
			return "", err
		}
	}
	if p.Seccomp {
		if err := seccomp.RuntimeDefault(p.has(unix.CAP_SYS_ADMIN)); err != nil {
			return "", err
		}
	}
	return program, nil
}

func (p Process) environment() []string {
	env := make([]string, len(p.Env))
	for i, entry := range p.Env {
		env[i] = string(entry)
	}
	return env
}

func (p Process) findProgram() (string, error) {
	name := p.Args[0]
	if strings.Contains(name, "/") {
		return name, nil
	}
	for _, entry := range p.environment() {
		dirs, isPath := strings.CutPrefix(entry, "PATH=")
		if !isPath {
			continue
		}
		for dir := range strings.SplitSeq(dirs, ":") {
			candidate := path.Join(dir, name)
			if info, err := os.Stat(candidate); err == nil && info.Mode().IsRegular() && info.Mode()&0o111 != 0 {
				return candidate, nil
			}
		}
	}
	return "", fmt.Errorf("exec: %q: executable file not found in $PATH", name)
}

// explainExec adds the cause when the kernel says "not found" of a program that exists.
func explainExec(program string, err error) error {
	if _, statErr := os.Stat(program); statErr == nil && errors.Is(err, os.ErrNotExist) {
		return fmt.Errorf("exec: %q: the image lacks its interpreter or dynamic loader: %w", program, err)
	}
	return fmt.Errorf("exec: %q: %w", program, err)
}

// openTerminal puts a new terminal of the container's on the standard streams
// and sends its master to the runtime.
func (p Process) openTerminal() error {
	master, err := unix.Open("/dev/pts/ptmx", unix.O_RDWR|unix.O_NOCTTY|unix.O_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer func() { _ = unix.Close(master) }()
	if err := unix.IoctlSetPointerInt(master, unix.TIOCSPTLCK, 0); err != nil {
		return err
	}
	terminal, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(master), unix.TIOCGPTPEER, unix.O_RDWR|unix.O_NOCTTY|unix.O_CLOEXEC)
	if errno != 0 {
		return errno
	}
	defer func() { _ = unix.Close(int(terminal)) }()
	for stream := range 3 {
		if err := unix.Dup3(int(terminal), stream, 0); err != nil {
			return err
		}
	}
	if err := unix.IoctlSetInt(0, unix.TIOCSCTTY, 0); err != nil {
		return err
	}
	if !p.SingleID {
		if err := unix.Fchown(0, p.UID, -1); err != nil {
			return err
		}
	}
	return unix.Sendmsg(SocketFD, []byte{0}, unix.UnixRights(master), nil, 0)
}
