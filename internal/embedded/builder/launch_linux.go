package builder

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/seatrial/seatrial/internal/embedded/cri/launch"
	"github.com/seatrial/seatrial/internal/sys/reexec"
)

// launch runs the command and returns its exit status. It is process 1 of a namespace
// of its own, so whatever it leaves running has been killed by then.
func (b *builder) launch(ctx context.Context, spec launch.Spec) (int, error) {
	fds, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return 0, err
	}
	ours, theirs := os.NewFile(uintptr(fds[0]), "launcher"), os.NewFile(uintptr(fds[1]), "builder")
	defer func() { _ = ours.Close() }()
	process, err := b.startLauncher(spec.Process, theirs)
	_ = theirs.Close()
	if err != nil {
		return 0, fmt.Errorf("starting the container: %w", err)
	}
	defer context.AfterFunc(ctx, func() { _ = process.Kill() })()
	failure := sendSpec(ours, spec)
	if failure != nil {
		_ = process.Kill()
	}
	state, err := process.Wait()
	if err := errors.Join(failure, err); err != nil {
		return 0, err
	}
	return launch.ExitCode(state), nil
}

func (b *builder) startLauncher(p launch.Process, socket *os.File) (*os.Process, error) {
	executable, err := b.runnableExecutable()
	if err != nil {
		return nil, err
	}
	null, err := os.Open(os.DevNull)
	if err != nil {
		return nil, err
	}
	defer func() { _ = null.Close() }()
	attributes := &syscall.SysProcAttr{}
	if p.Nested() {
		attributes = p.NestedAttributes()
		attributes.AmbientCaps = launch.AllCapabilities()
	}
	attributes.Cloneflags |= unix.CLONE_NEWNS | unix.CLONE_NEWPID
	attributes.Setsid = true
	files := []*os.File{null, b.output, b.output, launch.SocketFD: socket}
	return os.StartProcess(executable, []string{launch.Name}, &os.ProcAttr{Env: []string{"GOMAXPROCS=1"}, Files: files, Sys: attributes})
}

// runnableExecutable returns this program, or a copy when the namespace's root is another user who may not run it.
func (b *builder) runnableExecutable() (string, error) {
	if unix.Access(reexec.Self, unix.R_OK|unix.X_OK) == nil {
		return reexec.Self, nil
	}
	duplicate, err := os.OpenFile(b.scratch.newPath(), os.O_CREATE|os.O_WRONLY, 0o755)
	if err != nil {
		return "", err
	}
	_, err = io.Copy(duplicate, b.executable)
	return duplicate.Name(), errors.Join(err, duplicate.Close())
}

// sendSpec returns when the launcher has executed the command, or has said why it could not.
func sendSpec(socket *os.File, spec launch.Spec) error {
	// No newline follows it, because a byte that the launcher left unread would reset the connection.
	encoded, err := json.Marshal(spec)
	if err != nil {
		return err
	}
	if _, err := socket.Write(encoded); err != nil {
		return fmt.Errorf("the launcher did not start: %w", err)
	}
	message, err := io.ReadAll(socket)
	if len(message) > 0 {
		return errors.New(string(message))
	}
	return err
}
