// Package daemon runs what must outlast a command beside a cluster: the forwards, the components' host
// commands, and cert-manager where there is no supervisor. The processes' own side is in internal/embedded.
package daemon

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"syscall"
	"time"

	"github.com/seatrial/seatrial/internal/api/control"
	"github.com/seatrial/seatrial/internal/cluster"
	"github.com/seatrial/seatrial/internal/operator/host"
	"github.com/seatrial/seatrial/internal/project/config"
	"github.com/seatrial/seatrial/internal/sys/reexec"
)

// Kind is a job for a daemon. Its name is also that of its files in the environment's folder.
type Kind struct{ name, process, description string }

// The kinds.
var (
	CertManager  = Kind{"cert-manager", reexec.CertManagerDaemon, cluster.CertManagerName}
	Forwarder    = Kind{"forward", reexec.Forwarder, "the forwarder"}
	HostCommands = Kind{"on-host", reexec.HostCommands, "the runner of the components' host commands"}
)

// Kinds returns all.
func Kinds() []Kind { return []Kind{CertManager, Forwarder, HostCommands} }

// Socket is where the process listens. It exits on the first byte sent there.
func (k Kind) Socket() string { return k.name + ".sock" }

// Log is the name of the process's log.
func (k Kind) Log() string { return k.name + ".log" }

// Settings is the first message to the process. It answers once it is at work.
type Settings struct {
	Kubeconfig []byte
	Dir        string
	// Kept lets the process outlive its parent, until Dir is gone. So does a second message.
	Kept     bool
	Forwards []Forward
	Commands []host.Command
}

// Forward is a forward and its port. In Settings, that is the one to prefer.
type Forward struct {
	config.Forward
	Port int `json:"port"`
}

// Address is where clients connect.
func (f Forward) Address() string { return "127.0.0.1:" + strconv.Itoa(f.Port) }

func (f Forward) String() string { return fmt.Sprintf("%s: %s → %s", f.Name, f.Address(), f.To) }

// Process is one daemon of one environment.
type Process struct {
	Kind Kind
	Settings
	// link is held so that it is not closed, which would end a process that is not detached.
	link *reexec.Link
}

func (p *Process) dial(ctx context.Context) (net.Conn, error) {
	conn, err := control.Dial(ctx, p.Dir, p.Kind.Socket())
	if err != nil {
		return nil, err
	}
	// A process that a signal has stopped would neither work nor exit.
	control.Signal(conn, syscall.SIGCONT)
	return conn, nil
}

// Running reports whether the process is there, whoever started it.
func (p *Process) Running(ctx context.Context) bool {
	conn, err := p.dial(ctx)
	return err == nil && conn.Close() == nil
}

// Start stores the process's answer in answer, unless that is nil.
func (p *Process) Start(ctx context.Context, answer any) error {
	output, err := os.OpenFile(filepath.Join(p.Dir, p.Kind.Log()), os.O_CREATE|os.O_WRONLY|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	defer func() { _ = output.Close() }()
	self := reexec.Self
	if runtime.GOOS != "linux" {
		self, _ = os.Executable()
	}
	cmd := reexec.Command(self, p.Kind.process)
	// A cloud's credential plugin needs the user's variables.
	cmd.Env = os.Environ()
	cmd.Stdout, cmd.Stderr = output, output
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	p.link, err = reexec.Start(cmd)
	if err != nil {
		return fmt.Errorf("starting %s: %w", p.Kind.name, err)
	}
	go func() { _ = cmd.Wait() }()
	defer context.AfterFunc(ctx, func() { _ = cmd.Process.Kill() })()
	_ = p.link.Send(p.Settings) // If this fails, so does Receive.
	if err := p.link.Receive(answer); err != nil {
		return fmt.Errorf("%s did not start: %w", p.Kind.name, cmp.Or(context.Cause(ctx), err))
	}
	return nil
}

// Detach lets a process that Start made outlive this one.
func (p *Process) Detach() {
	if p.link != nil {
		_ = p.link.Send(nil) // It may have been stopped since.
	}
}

// Stop returns once the process has exited, if there is one.
func (p *Process) Stop(ctx context.Context) error {
	conn, err := p.dial(ctx)
	if ctx.Err() == nil {
		// A socket without a process marks one that has died.
		_ = os.Remove(filepath.Join(p.Dir, p.Kind.Socket()))
	}
	if err != nil {
		return nil //nolint:nilerr // It is not running.
	}
	_ = conn.SetDeadline(time.Now().Add(10 * time.Second))
	_, _ = conn.Write([]byte{0})
	if _, err := io.Copy(io.Discard, conn); errors.Is(err, os.ErrDeadlineExceeded) {
		control.Signal(conn, syscall.SIGKILL)
	}
	return conn.Close()
}

// StartCertManager is for a process of that kind.
func (p *Process) StartCertManager(ctx context.Context) error {
	if p.Running(ctx) {
		return nil
	}
	return p.Start(ctx, nil)
}

// StopCertManager is Stop, and also removes the log, which marks a process that should be running.
func (p *Process) StopCertManager(ctx context.Context) error {
	_ = os.Remove(filepath.Join(p.Dir, p.Kind.Log())) // There is none if it never ran.
	return p.Stop(ctx)
}

// CertManagerExited reports whether only the process's log is left.
func (p *Process) CertManagerExited(ctx context.Context) bool {
	_, err := os.Stat(filepath.Join(p.Dir, p.Kind.Log()))
	return err == nil && !p.Running(ctx) && ctx.Err() == nil
}
