// Package process runs users' commands so that nothing they start outlives
// seatrial, even when seatrial is killed.
package process

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"slices"
	"sync"
	"syscall"
	"time"
)

// outputGrace is how long a finished command's background children may hold
// its output open before we stop reading.
const outputGrace = 200 * time.Millisecond

// Shell returns the command that runs script with sh.
func Shell(script string) *exec.Cmd {
	return exec.Command("/bin/sh", "-c", script)
}

// Script returns the command that runs script with env. shell is a program and its options, and empty for sh -c.
func Script(env, shell []string, script string) *exec.Cmd {
	if len(shell) == 0 {
		shell = []string{"/bin/sh", "-c"}
	}
	return Command(env, shell[0], slices.Concat(shell[1:], []string{script})...)
}

// Run runs cmd to its end and then kills whatever it left running.
func Run(ctx context.Context, cmd *exec.Cmd) error {
	group, err := NewGroup()
	if err != nil {
		return err
	}
	defer group.Kill()
	return group.Run(ctx, cmd)
}

// Group is a process group that dies with seatrial. Its leader is a shell that
// waits on a pipe which only we hold, and kills the group when the pipe closes.
type Group struct {
	leader      *exec.Cmd
	leaderStdin io.Closer
	kill        sync.Once
}

// NewGroup starts an empty group. The caller must Kill it.
func NewGroup() (*Group, error) {
	leader := Shell("trap '' INT QUIT TERM HUP TSTP; read -r _; kill -s KILL 0")
	leader.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	leaderStdin, err := leader.StdinPipe()
	if err != nil {
		return nil, fmt.Errorf("starting a process group: %w", err)
	}
	if err := leader.Start(); err != nil {
		return nil, fmt.Errorf("starting a process group: %w", err)
	}
	return &Group{leader: leader, leaderStdin: leaderStdin}, nil
}

func (g *Group) id() int { return g.leader.Process.Pid }

// Run runs cmd in the group and waits for it. What cmd leaves in the background
// runs on until Kill. When ctx ends first, Run kills the whole group with
// its descendants and returns the context's cause.
func (g *Group) Run(ctx context.Context, cmd *exec.Cmd) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = &syscall.SysProcAttr{}
	}
	cmd.SysProcAttr.Setpgid, cmd.SysProcAttr.Pgid = true, g.id()
	cmd.WaitDelay = outputGrace
	finishOutput, err := relayOutput(cmd)
	if err != nil {
		return err
	}
	defer finishOutput()
	if err := cmd.Start(); err != nil {
		return err
	}
	stop := context.AfterFunc(ctx, func() {
		g.end(true)
		_ = cmd.Process.Kill() // it may have left the group
	})
	err = cmd.Wait()
	if !stop() {
		return context.Cause(ctx)
	}
	if errors.Is(err, exec.ErrWaitDelay) {
		return nil
	}
	return err
}

// Kill ends every process in the group. It may be called more than once.
func (g *Group) Kill() { g.end(false) }

func (g *Group) end(withDescendants bool) {
	g.kill.Do(func() {
		if withDescendants {
			g.killDescendants()
		}
		// The leader is not reaped yet, so its id cannot name another group.
		_ = syscall.Kill(-g.id(), syscall.SIGKILL)
		_ = g.leaderStdin.Close()
		_ = g.leader.Wait()
	})
}
