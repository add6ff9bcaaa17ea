// Package hostlaunch starts a command that runs in a container's place. The command sees this machine's
// files with the container's volumes among them, and no other process does.
package hostlaunch

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"syscall"

	"github.com/vishvananda/netlink"
	"golang.org/x/sys/unix"

	"github.com/seatrial/seatrial/internal/api/control"
	"github.com/seatrial/seatrial/internal/operator/host"
	"github.com/seatrial/seatrial/internal/sys/accept"
	"github.com/seatrial/seatrial/internal/sys/process"
)

// Main takes a host.Launch and the command as its arguments, and returns the command's status as a shell would.
// It must run on a locked thread, in the namespaces that package host has made.
func Main() int {
	const cannotRun, notFound = 126, 127
	status, err := run(os.Args[1], os.Args[2:])
	if err == nil {
		return status
	}
	fmt.Fprintln(os.Stderr, "seatrial: cannot run the command:", err)
	if errors.Is(err, fs.ErrNotExist) {
		return notFound
	}
	return cannotRun
}

func run(encoded string, args []string) (int, error) {
	var launch host.Launch
	if err := json.Unmarshal([]byte(encoded), &launch); err != nil {
		return 0, err
	}
	if err := enterRoot(launch.Mounts); err != nil {
		return 0, err
	}
	// Leader election names the holder of a lease by this.
	if err := unix.Sethostname([]byte(launch.Hostname)); err != nil {
		return 0, fmt.Errorf("setting the host name: %w", err)
	}
	if launch.SocketDir != "" {
		if err := joinNetwork(launch); err != nil {
			return 0, fmt.Errorf("making its network: %w", err)
		}
	}
	if err := unix.Prctl(unix.PR_CAP_AMBIENT, unix.PR_CAP_AMBIENT_CLEAR_ALL, 0, 0, 0); err != nil {
		return 0, fmt.Errorf("dropping capabilities: %w", err)
	}
	cmd := &exec.Cmd{Path: launch.Program, Args: args, Dir: launch.Dir, Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr}
	if err := cmd.Start(); err != nil {
		return 0, err
	}
	// The command is in this process group, so it gets these itself.
	signal.Ignore(syscall.SIGINT, syscall.SIGTERM, syscall.SIGQUIT, syscall.SIGHUP)
	_ = cmd.Wait() // The status is returned.
	return process.ShellStatus(cmd.ProcessState), nil
}

func joinNetwork(launch host.Launch) error {
	if err := netlink.LinkSetUp(&netlink.Device{LinkAttrs: netlink.LinkAttrs{Name: "lo"}}); err != nil {
		return err
	}
	for _, port := range launch.Outbound {
		listener, err := net.ListenTCP("tcp4", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: port})
		if err != nil {
			return err
		}
		go accept.Forward(listener, func() (io.ReadWriteCloser, error) {
			return control.Dial(context.Background(), launch.SocketDir, host.OutboundSocket(port))
		})
	}
	for _, port := range launch.Inbound {
		_ = os.Remove(filepath.Join(launch.SocketDir, host.InboundSocket(port))) // It is an earlier launcher's.
		listener, err := control.Listen(launch.SocketDir, host.InboundSocket(port))
		if err != nil {
			return err
		}
		go accept.Forward(listener, func() (io.ReadWriteCloser, error) { return dialCommand(port) })
	}
	return nil
}

// announced is a connection whose first byte says that it has been made.
type announced struct {
	io.Reader
	io.WriteCloser
}

func dialCommand(port int) (io.ReadWriteCloser, error) {
	conn, err := host.DialLocal(port)
	if err != nil {
		return nil, err
	}
	return announced{io.MultiReader(bytes.NewReader([]byte{0}), conn), conn}, nil
}
