package supervisor

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"sync"
	"syscall"

	"github.com/seatrial/seatrial/internal/sys/reexec"
)

// child is a process that the supervisor started.
type child struct {
	link    *reexec.Link
	process *os.Process
	exited  chan struct{}
}

func startChild(cmd *exec.Cmd, files ...*os.File) (*child, error) {
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = &syscall.SysProcAttr{}
	}
	// A child that is stopped cannot see its link close. If it has a process
	// group of its own, the kernel hangs up on it and wakes it when we die.
	cmd.SysProcAttr.Setpgid = true
	link, err := reexec.Start(cmd, files...)
	if err != nil {
		return nil, err
	}
	c := &child{link: link, process: cmd.Process, exited: make(chan struct{})}
	go func() {
		_ = cmd.Wait()
		close(c.exited)
	}()
	return c, nil
}

func (c *child) running() bool {
	select {
	case <-c.exited:
		return false
	default:
		return true
	}
}

// kill returns once the child has exited. It gives no grace period, because a child
// has no state that outlasts the cluster.
func (c *child) kill() {
	_ = c.process.Kill()
	c.link.Close()
	<-c.exited
}

// certManager is the child that runs cert-manager's controllers, when asked to.
type certManager struct {
	mu         sync.Mutex
	kubeconfig []byte
	child      *child
}

func (m *certManager) useCluster(kubeconfig []byte) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.kubeconfig = kubeconfig
}

func (m *certManager) start(ctx context.Context) error {
	started, err := m.spawn()
	if err != nil {
		return err
	}
	if started == nil {
		return nil
	}
	defer context.AfterFunc(ctx, started.kill)()
	if err := started.link.Receive(nil); err != nil {
		started.kill()
		return fmt.Errorf("cert-manager did not start: %w", err)
	}
	return nil
}

// spawn returns nil if cert-manager is running already.
func (m *certManager) spawn() (*child, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.child != nil && m.child.running() {
		return nil, nil
	}
	started, err := startChild(reexec.Command(reexec.Self, reexec.CertManager))
	if err != nil {
		return nil, fmt.Errorf("starting cert-manager: %w", err)
	}
	m.child = started
	_ = started.link.Send(m.kubeconfig) // A failure shows in the next Receive.
	return started, nil
}

func (m *certManager) stop() {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.child != nil {
		m.child.kill()
		m.child = nil
	}
}

func (m *certManager) exited() bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.child != nil && !m.child.running()
}
