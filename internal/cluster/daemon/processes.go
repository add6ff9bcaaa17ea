package daemon

import (
	"context"
	"errors"
	"io"
	"net"
	"os"
	"path/filepath"
	"syscall"

	"github.com/seatrial/seatrial/internal/api/control"
	"github.com/seatrial/seatrial/internal/sys/watchdog"
)

// Processes returns the daemons that should be running for the environment in dir. It wakes none that is stopped.
func Processes(ctx context.Context, dir string) []watchdog.Process {
	var processes []watchdog.Process
	for _, kind := range Kinds() {
		if _, err := os.Stat(filepath.Join(dir, kind.Log())); err != nil {
			continue
		}
		process := watchdog.Process{Name: kind.description, Ping: func(ctx context.Context) error { return kind.ping(ctx, dir) }}
		if conn, err := control.Dial(ctx, dir, kind.Socket()); err == nil {
			process.PID = control.PeerPID(conn)
			_ = conn.Close()
		}
		processes = append(processes, process)
	}
	return processes
}

// ping sends nothing, and waits until the process hangs up.
func (k Kind) ping(ctx context.Context, dir string) error {
	conn, err := control.Dial(ctx, dir, k.Socket())
	switch {
	case errors.Is(err, os.ErrNotExist):
		return nil // It was asked to exit, or is still starting.
	case errors.Is(err, syscall.ECONNREFUSED):
		return watchdog.Fault{Name: k.description, Condition: watchdog.Exited}
	case err != nil:
		return err
	}
	defer func() { _ = conn.Close() }()
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	if err := conn.(*net.UnixConn).CloseWrite(); err != nil {
		return err
	}
	_, err = io.Copy(io.Discard, conn)
	return err
}
