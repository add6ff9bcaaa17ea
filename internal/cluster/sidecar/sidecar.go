// Package sidecar runs the built-in cert-manager for a cluster that has no
// supervisor. The process's own side is in internal/role.
package sidecar

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"syscall"
	"time"

	"github.com/seatrial/seatrial/internal/cluster/embedded/control"
	"github.com/seatrial/seatrial/internal/reexec"
)

// Files in the environment's folder. The process exits on the first byte sent to Socket.
const (
	Socket = "cert-manager.sock"
	Log    = "cert-manager.log"
)

// Settings is the first message to the process. It answers once its caches are synced.
type Settings struct {
	Kubeconfig []byte
	Dir        string
	// Kept lets the process outlive its parent, until Dir is gone.
	Kept bool
}

// Process is the cert-manager of one environment.
type Process struct {
	Settings
	// lifeline is held so that it is not closed.
	lifeline *reexec.Link
}

func (p *Process) dial(ctx context.Context) (net.Conn, error) {
	return control.WithSocketPath(p.Dir, Socket, func(path string) (net.Conn, error) { return new(net.Dialer).DialContext(ctx, "unix", path) })
}

// StartCertManager starts the process unless it is running.
func (p *Process) StartCertManager(ctx context.Context) error {
	if conn, err := p.dial(ctx); err == nil {
		return conn.Close()
	}
	output, err := os.OpenFile(filepath.Join(p.Dir, Log), os.O_CREATE|os.O_WRONLY|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	defer func() { _ = output.Close() }()
	self := reexec.Self
	if runtime.GOOS != "linux" {
		self, _ = os.Executable()
	}
	cmd := reexec.Command(self, reexec.Sidecar)
	// A cloud's credential plugin needs the user's variables.
	cmd.Env, cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = os.Environ(), output, output, &syscall.SysProcAttr{Setsid: true}
	if p.lifeline, err = reexec.Start(cmd); err != nil {
		return fmt.Errorf("starting cert-manager: %w", err)
	}
	go func() { _ = cmd.Wait() }()
	defer context.AfterFunc(ctx, func() { _ = cmd.Process.Kill() })()
	_ = p.lifeline.Send(p.Settings) // Receive fails too
	if err := p.lifeline.Receive(nil); err != nil {
		return fmt.Errorf("cert-manager did not start: %w", cmp.Or(context.Cause(ctx), err))
	}
	return nil
}

// StopCertManager returns once the process has exited, if there is one.
func (p *Process) StopCertManager(ctx context.Context) error {
	conn, err := p.dial(ctx)
	if err != nil {
		return nil //nolint:nilerr // It is not running.
	}
	_ = conn.SetDeadline(time.Now().Add(10 * time.Second))
	_, _ = conn.Write([]byte{0})
	_, _ = io.Copy(io.Discard, conn)
	return conn.Close()
}
