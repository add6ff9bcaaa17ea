// Package embedded starts and controls a cluster that runs inside this binary.
// The cluster's own side is in internal/embedded.
package embedded

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"time"

	"github.com/seatrial/seatrial/internal/api/control"
	"github.com/seatrial/seatrial/internal/project/config"
	"github.com/seatrial/seatrial/internal/sys/atomicfile"
	"github.com/seatrial/seatrial/internal/sys/filelock"
	"github.com/seatrial/seatrial/internal/sys/reexec"
)

const (
	startLimit    = 2 * time.Minute
	shownLogLines = 20
)

// Cluster is the cluster that has a folder, running or not.
type Cluster struct {
	dir, cache string
	settings   config.Cluster
	// lifeline is set while the cluster dies with this process.
	lifeline *reexec.Link
}

// In returns the cluster whose folder is dir. The rest matters only to Create.
func In(dir, cache string, settings config.Cluster) *Cluster {
	return &Cluster{dir: dir, cache: cache, settings: settings}
}

// LogFile returns the path of the log that all of the cluster's parts write.
func (c *Cluster) LogFile() string { return filepath.Join(c.dir, control.Log) }

// RefusalLog returns the path of the audit log of refused requests.
func (c *Cluster) RefusalLog() string { return filepath.Join(c.dir, control.Refusals) }

// Create starts the cluster, whose folder must exist, and returns its
// administrator's kubeconfig. Unless Keep is called, it dies with this process.
// Even after a failure, the caller must Delete it.
func (c *Cluster) Create(ctx context.Context) ([]byte, error) {
	if runtime.GOOS != "linux" {
		return nil, fmt.Errorf("the embedded cluster needs Linux, and this is %s; use --provider kind", runtime.GOOS)
	}
	if err := c.spawn(ctx); err != nil {
		return nil, fmt.Errorf("starting the cluster's supervisor: %w", atomicfile.ExplainFullDisk(err, c.dir))
	}
	ctx, cancel := context.WithTimeoutCause(ctx, startLimit, fmt.Errorf("the cluster did not start within %s", startLimit))
	defer cancel()
	var ready control.Ready
	answer, link := make(chan error, 1), c.lifeline
	go func() {
		_ = link.Send(control.Settings{Dir: c.dir, Cache: c.cache, Cluster: c.settings}) // Receive fails too
		answer <- link.Receive(&ready)
	}()
	select {
	case <-ctx.Done():
		return nil, c.withLog(context.Cause(ctx))
	case err := <-answer:
		if errors.Is(err, reexec.ErrGone) {
			return nil, c.withLog(fmt.Errorf("the cluster did not start: %w", err))
		}
		return ready.Kubeconfig, err
	}
}

// spawn hands on two claims, by which any command can tell that the processes
// are gone: the folder's to the supervisor, and the log's to it and its children.
func (c *Cluster) spawn(ctx context.Context) error {
	folder, err := filelock.Await(ctx, filelock.Existing(c.dir))
	if err != nil {
		return err
	}
	defer func() { _ = folder.Close() }()
	log, err := filelock.Await(ctx, func() (*os.File, error) { return os.OpenFile(c.LogFile(), os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600) })
	if err != nil {
		return err
	}
	defer func() { _ = log.Close() }()
	cmd := reexec.Command(reexec.Self, reexec.Supervisor)
	cmd.Env, cmd.Stdout, cmd.Stderr = os.Environ(), log, log
	// In a session of its own, it hears neither Ctrl-C nor the terminal closing.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if c.lifeline, err = reexec.Start(cmd, folder); err != nil {
		return err
	}
	go func() { _ = cmd.Wait() }()
	return nil
}

// Tied reports whether the cluster would die with this process.
func (c *Cluster) Tied() bool { return c.lifeline != nil }

// Keep lets the cluster outlive this process.
func (c *Cluster) Keep() error {
	if c.lifeline == nil {
		return nil
	}
	if err := c.lifeline.Send(nil); err != nil {
		return c.withLog(errors.New("the cluster has stopped"))
	}
	c.lifeline.Close()
	c.lifeline = nil
	return nil
}

// withLog adds the end of the log, where a crash leaves its reason.
func (c *Cluster) withLog(failure error) error {
	log, _ := os.ReadFile(c.LogFile())
	text := strings.TrimSpace(string(log))
	if text == "" {
		return failure
	}
	lines := strings.Split(text, "\n")
	first := max(0, len(lines)-shownLogLines)
	for i, line := range lines {
		if strings.HasPrefix(line, "panic: ") || strings.HasPrefix(line, "fatal error: ") {
			first = i
			break
		}
	}
	shown := lines[first:min(len(lines), first+shownLogLines)]
	return fmt.Errorf("%w; from its log:\n  %s", failure, strings.Join(shown, "\n  "))
}
