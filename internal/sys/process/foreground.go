package process

import (
	"context"
	"os"
	"os/exec"
	"os/signal"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// stopGrace is how long an interrupted command may tidy up.
const stopGrace = 5 * time.Second

// Foreground runs cmd on our standard streams and returns its status as a shell
// would. If we have the terminal it is lent to cmd, which then hears Ctrl-C itself.
// Nothing that cmd starts outlives it.
func Foreground(ctx context.Context, cmd *exec.Cmd) (int, error) {
	group, err := NewGroup()
	if err != nil {
		return 0, err
	}
	defer group.Kill()
	id := group.leader.Process.Pid
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	if owner, err := unix.IoctlGetInt(unix.Stdin, unix.TIOCGPGRP); err == nil && owner == syscall.Getpgrp() {
		_ = unix.IoctlSetPointerInt(unix.Stdin, unix.TIOCSPGRP, id)
		defer func() {
			signal.Ignore(syscall.SIGTTOU) // which asking from the background would raise
			_ = unix.IoctlSetPointerInt(unix.Stdin, unix.TIOCSPGRP, owner)
		}()
	}
	patient, kill := context.WithCancel(context.WithoutCancel(ctx))
	defer kill()
	defer context.AfterFunc(ctx, func() {
		_ = syscall.Kill(-id, syscall.SIGTERM)
		time.AfterFunc(stopGrace, kill)
	})()
	err = group.Run(patient, cmd)
	if cmd.ProcessState == nil {
		return 0, err
	}
	const signalled = 128
	if status, ok := cmd.ProcessState.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return signalled + int(status.Signal()), nil
	}
	return cmd.ProcessState.ExitCode(), nil
}
