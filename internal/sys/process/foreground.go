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

// stopGrace is the time between SIGTERM and SIGKILL for an interrupted command.
const stopGrace = 5 * time.Second

// Foreground runs cmd on our standard streams and returns its exit status as a shell would.
// If we are the terminal's foreground process, cmd takes that place and so receives Ctrl-C
// itself. Nothing that cmd starts outlives it.
func Foreground(ctx context.Context, cmd *exec.Cmd) (int, error) {
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	return Supervise(ctx, context.WithoutCancel(ctx), cmd, true)
}

// Supervise is Foreground for a command whose output is set, and which may run in the background.
// It asks the command to stop when wanted ends, and kills it when alive does, or after a grace period.
func Supervise(wanted, alive context.Context, cmd *exec.Cmd, foreground bool) (int, error) {
	group, err := NewGroup()
	if err != nil {
		return 0, err
	}
	defer group.Kill()
	if foreground {
		cmd.Stdin = os.Stdin
		restoreTerminal := giveTerminalTo(group.id())
		defer restoreTerminal()
	}

	alive, kill := context.WithCancel(alive)
	defer kill()
	stop := context.AfterFunc(wanted, func() {
		_ = syscall.Kill(-group.id(), syscall.SIGTERM)
		time.AfterFunc(stopGrace, kill)
	})
	defer stop()

	err = group.Run(alive, cmd)
	if cmd.ProcessState == nil {
		return 0, err
	}
	return ShellStatus(cmd.ProcessState), nil
}

// giveTerminalTo makes a process group the terminal's foreground group, if ours is that now.
func giveTerminalTo(group int) (restore func()) {
	owner, err := unix.IoctlGetInt(unix.Stdin, unix.TIOCGPGRP)
	if err != nil || owner != syscall.Getpgrp() {
		return func() {}
	}
	_ = unix.IoctlSetPointerInt(unix.Stdin, unix.TIOCSPGRP, group)
	return func() {
		signal.Ignore(syscall.SIGTTOU) // A background process gets it when it takes the terminal.
		_ = unix.IoctlSetPointerInt(unix.Stdin, unix.TIOCSPGRP, owner)
	}
}

// ShellStatus returns a process's exit status as a shell would.
func ShellStatus(state *os.ProcessState) int {
	const signalled = 128
	if status, ok := state.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return signalled + int(status.Signal())
	}
	return state.ExitCode()
}
