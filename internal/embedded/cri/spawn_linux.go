package cri

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/seatrial/seatrial/internal/embedded/cri/launch"
	"github.com/seatrial/seatrial/internal/sys/reexec"
)

type spawnRequest struct {
	spec       launch.Spec
	cloneFlags uintptr
	// pid and mounts are namespaces to join, or nil.
	pid, mounts *os.File
	// stdio's nil entries are /dev/null.
	stdio [3]*os.File
	// started is called while the launcher still waits for its spec.
	started func(pid int) error
}

// process is a launcher that has carried out its task, which usually means that it has executed a program.
type process struct {
	*os.Process
	terminal *os.File // the master, if the process has a terminal
}

// spawn runs the launcher in a pod and returns when it has done its task.
func (s *service) spawn(b *sandbox, request spawnRequest) (*process, error) {
	fds, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	ours, theirs := os.NewFile(uintptr(fds[0]), "launcher"), os.NewFile(uintptr(fds[1]), "runtime")
	defer closeAll(ours)
	p := &process{}
	err = b.within(request.pid, func() (err error) {
		p.Process, err = s.startLauncher(request, theirs)
		return err
	})
	closeAll(theirs)
	if err != nil {
		return nil, err
	}
	if request.started != nil {
		if err := request.started(p.Pid); err != nil {
			p.abort()
			return nil, err
		}
	}
	if p.terminal, err = sendSpec(ours, request.spec); err != nil {
		p.abort()
		return nil, err
	}
	return p, nil
}

// abort kills and reaps a launcher that could not carry out its task.
func (p *process) abort() {
	_ = p.Kill()
	_, _ = p.Wait()
	closeAll(p.terminal)
}

func (s *service) startLauncher(request spawnRequest, socket *os.File) (*os.Process, error) {
	null, err := os.OpenFile(os.DevNull, os.O_RDWR, 0)
	if err != nil {
		return nil, err
	}
	defer closeAll(null)
	files := []*os.File{null, null, null, launch.SocketFD: socket, launch.MountNamespaceFD: request.mounts}
	for stream, file := range request.stdio {
		if file != nil {
			files[stream] = file
		}
	}
	attributes := &syscall.SysProcAttr{}
	if request.spec.Task == launch.Start && request.spec.Process.Nested() {
		attributes = request.spec.Process.NestedAttributes()
		attributes.AmbientCaps = launch.AllCapabilities()
	}
	attributes.Cloneflags |= request.cloneFlags
	attributes.Setsid = true
	// One processor spares the launcher's runtime some threads.
	env := append([]string{"GOMAXPROCS=1"}, s.LauncherEnv...)
	return os.StartProcess(reexec.Self, []string{launch.Name}, &os.ProcAttr{Env: env, Files: files, Sys: attributes})
}

// sendSpec sends the launcher its task, and returns the outcome as readOutcome does.
func sendSpec(socket *os.File, spec launch.Spec) (*os.File, error) {
	conn, err := net.FileConn(socket)
	if err != nil {
		return nil, err
	}
	defer func() { _ = conn.Close() }()
	// No newline follows it, because a byte that the launcher left unread would reset the connection.
	encoded, err := json.Marshal(spec)
	if err != nil {
		return nil, err
	}
	if _, err := conn.Write(encoded); err != nil {
		return nil, fmt.Errorf("the launcher did not start: %w", err)
	}
	return readOutcome(conn.(*net.UnixConn))
}

// readOutcome reads until the launcher closes its socket. It returns the master of the
// terminal, if the launcher made one, even together with the launcher's error.
func readOutcome(conn *net.UnixConn) (*os.File, error) {
	first, control := make([]byte, 1), make([]byte, unix.CmsgSpace(4))
	count, controlSize, _, _, err := conn.ReadMsgUnix(first, control)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, fmt.Errorf("the launcher died: %w", err)
	}
	// The first byte either carries the terminal, or starts the message.
	var terminal *os.File
	var message []byte
	if controlSize > 0 {
		if terminal, err = receivedFile(control[:controlSize]); err != nil {
			return nil, err
		}
	} else if count > 0 {
		message = first
	}
	rest, err := io.ReadAll(conn)
	message = append(message, rest...)
	if len(message) > 0 {
		return terminal, errors.New(string(message))
	}
	return terminal, err
}

func receivedFile(control []byte) (*os.File, error) {
	messages, err := unix.ParseSocketControlMessage(control)
	if err != nil {
		return nil, err
	}
	fds, err := unix.ParseUnixRights(&messages[0])
	if err != nil {
		return nil, err
	}
	// Close interrupts a Read only if the file is non-blocking.
	err = unix.SetNonblock(fds[0], true)
	return os.NewFile(uintptr(fds[0]), "terminal"), err
}

// wait returns the process's exit status.
func (p *process) wait() int {
	state, err := p.Wait()
	if err != nil {
		return 128
	}
	return launch.ExitCode(state)
}

func closeAll(files ...*os.File) {
	for _, file := range files {
		_ = file.Close() // a nil file only returns an error
	}
}
