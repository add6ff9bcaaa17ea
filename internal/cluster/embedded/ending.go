package embedded

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/seatrial/seatrial/internal/api/control"
	"github.com/seatrial/seatrial/internal/sys/filelock"
	"github.com/seatrial/seatrial/internal/sys/host"
	"github.com/seatrial/seatrial/internal/sys/loadaware"
	"github.com/seatrial/seatrial/internal/sys/reexec"
	"github.com/seatrial/seatrial/internal/sys/watchdog"
)

// stopLimit is how long a supervisor may take to stop, and then to die.
const stopLimit = 20 * time.Second

// Delete returns once the cluster's processes and folder are gone.
func (c *Cluster) Delete() error { return c.deleteWithin(stopLimit) }

func (c *Cluster) deleteWithin(limit time.Duration) error {
	if c.supervisor != nil {
		c.supervisor.Close()
		c.supervisor = nil
	}
	ctx, cancel := loadaware.WithTimeout(context.Background(), limit)
	defer cancel()
	// The answer breaks off as the supervisor exits, so only silence is a failure.
	_, hangs := errors.AsType[watchdog.Fault](c.ask(ctx, control.Stop, nil))
	if hangs || ctx.Err() != nil {
		if conn, err := c.dial(context.Background(), "", ""); err == nil {
			control.Signal(conn, syscall.SIGKILL)
			_ = conn.Close()
		}
	}
	if ctx.Err() != nil {
		// The supervisor may be removing millions of files. This takes as long as that does.
		_ = c.removeNodesDir()
	}
	if !awaitUnlock(c.dir, limit) {
		return fmt.Errorf("the cluster did not stop within %s; kill its process seatrial:supervisor, and try again; its log is %s",
			limit, c.LogFile())
	}
	// The children of a supervisor that was killed end a moment after it.
	awaitUnlock(c.LogFile(), limit)
	c.removeCgroup()
	if err := c.removeNodesDir(); err != nil {
		return err
	}
	return os.RemoveAll(c.dir)
}

func (c *Cluster) removeNodesDir() error {
	if err := host.RemoveAll([]string{filepath.Join(c.dir, control.Nodes)}); err != nil {
		return fmt.Errorf("removing the files of the cluster's pods: %w", err)
	}
	return nil
}

// awaitUnlock waits for the processes that hold the lock on path to exit.
func awaitUnlock(path string, limit time.Duration) bool {
	ctx, cancel := loadaware.WithTimeout(context.Background(), limit)
	defer cancel()
	file, err := filelock.Await(ctx, filelock.Existing(path))
	_ = file.Close()
	return !errors.Is(err, context.DeadlineExceeded)
}

// Wait returns when the supervisor has exited, or ctx has ended.
func (c *Cluster) Wait(ctx context.Context) {
	conn, err := c.dial(ctx, "", "")
	if err != nil {
		return
	}
	// A process that dies may lose its connections before its listener, and would then still count as Running.
	for supervisor := control.PeerPID(conn); control.PeerPID(conn) == supervisor; {
		awaitHangUp(ctx, conn)
		if conn, err = c.dial(ctx, "", ""); err != nil {
			return
		}
	}
	_ = conn.Close() // A later cluster has the folder.
}

func awaitHangUp(ctx context.Context, conn net.Conn) {
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	_, _ = io.Copy(io.Discard, conn)
	_ = conn.Close()
}

// ExitError says why a cluster that is not running has ended. It is nil for one
// that was stopped.
func (c *Cluster) ExitError() error {
	awaitUnlock(c.dir, stopLimit)
	log, err := os.ReadFile(c.LogFile())
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	reason := "its supervisor was killed, or the machine has restarted"
	for line := range strings.Lines(string(log)) {
		if message, found := strings.CutPrefix(line, reexec.Supervisor+": "); found {
			reason = strings.TrimSpace(message)
		}
	}
	return fmt.Errorf("the cluster has died (%s)", reason)
}
