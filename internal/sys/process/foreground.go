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
	group, err := NewGroup()
	if err != nil {
		return 0, err
	}
	defer group.Kill()
	restoreTerminal := giveTerminalTo(group.id())
	defer restoreTerminal()

	killCtx, kill := context.WithCancel(context.WithoutCancel(ctx))
	defer kill()
	stop := context.AfterFunc(ctx, func() {
		_ = syscall.Kill(-group.id(), syscall.SIGTERM)
		time.AfterFunc(stopGrace, kill)
	})
	defer stop()

	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	err = group.Run(killCtx, cmd)
	if cmd.ProcessState == nil {
		return 0, err
	}
	return shellStatus(cmd.ProcessState), nil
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

func shellStatus(state *os.ProcessState) int {
	const signalled = 128
	if status, ok := state.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return signalled + int(status.Signal())
	}
	return state.ExitCode()
}
