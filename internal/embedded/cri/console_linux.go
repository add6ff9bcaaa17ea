package cri

import (
	"context"
	"errors"
	"io"
	"maps"
	"os"
	"slices"
	"sync"
	"time"

	"golang.org/x/sys/unix"
	cri "k8s.io/cri-api/pkg/apis/runtime/v1"
	"k8s.io/cri-streaming/pkg/streaming/remotecommand"

	"github.com/seatrial/seatrial/internal/sys/loadaware"
)

// drainTime is how long a process that outlives a command may hold its output open.
const drainTime = 2 * time.Second

// console is a container's standard streams. Output goes to its log and to
// whoever is attached.
type console struct {
	log    *logFile
	config *cri.ContainerConfig
	// observe, if set, sees all output.
	observe func([]byte)

	input, terminal *os.File
	outputs         []*os.File
	copying         sync.WaitGroup

	mu       sync.Mutex
	attached map[*attachment]bool
}

type attachment struct{ stdout, stderr io.Writer }

func newConsole(logPath string, config *cri.ContainerConfig) *console {
	return &console{log: newLogFile(logPath), config: config, attached: map[*attachment]bool{}}
}

// open returns the container's ends of its streams, for the caller to close.
// A container with a terminal gets none here, because the launcher makes the terminal.
func (c *console) open() ([3]*os.File, error) {
	var stdio [3]*os.File
	err := c.log.open()
	if err != nil {
		return stdio, err
	}
	if c.config.GetTty() {
		return stdio, nil
	}
	if c.config.GetStdin() {
		if stdio[0], c.input, err = pipe(); err != nil {
			return stdio, err
		}
	}
	for i, name := range []string{"stdout", "stderr"} {
		var output *os.File
		if output, stdio[i+1], err = pipe(); err != nil {
			closeAll(stdio[:]...)
			return stdio, err
		}
		c.follow(name, output)
	}
	return stdio, nil
}

// pipe returns a pipe that any user may open again, as through /dev/stdout.
func pipe() (read, write *os.File, err error) {
	read, write, err = os.Pipe()
	if err != nil {
		return nil, nil, err
	}
	if err := read.Chmod(0o666); err != nil {
		closeAll(read, write)
		return nil, nil, err
	}
	return read, write, nil
}

func (c *console) useTerminal(master *os.File) {
	if master != nil {
		c.terminal, c.input = master, master
		c.follow("stdout", master)
	}
}

// follow copies one of the container's streams to the log and to attached clients, until it ends.
func (c *console) follow(name string, output *os.File) {
	c.outputs = append(c.outputs, output)
	c.copying.Go(func() {
		stream, buffer := logStream{log: c.log, name: name}, make([]byte, maxRecordSize)
		for {
			count, err := output.Read(buffer)
			stream.write(buffer[:count], err != nil)
			if err != nil {
				return
			}
			if c.observe != nil {
				c.observe(buffer[:count])
			}
			c.broadcast(name, buffer[:count])
		}
	})
}

func (c *console) broadcast(stream string, data []byte) {
	c.mu.Lock()
	clients := slices.Collect(maps.Keys(c.attached))
	c.mu.Unlock()
	for _, client := range clients {
		to := client.stdout
		if stream == "stderr" {
			to = client.stderr
		}
		if to != nil {
			_, _ = to.Write(data) // a client that has gone is removed by attach
		}
	}
}

// close returns once the log is complete.
func (c *console) close() {
	c.log.stopPacing()
	for _, output := range c.outputs {
		_ = output.SetReadDeadline(time.Now().Add(loadaware.Stretch(drainTime)))
	}
	c.copying.Wait()
	closeAll(append(c.outputs, c.input)...)
	c.log.replace(nil)
}

// attach joins a client until it leaves or exited is closed.
func (c *console) attach(ctx context.Context, client streams, exited <-chan struct{}) error {
	if client.stdin != nil && c.input == nil {
		return errors.New("the container has no stdin; set stdin: true on it")
	}
	joined := &attachment{stdout: client.stdout, stderr: client.stderr}
	c.mu.Lock()
	c.attached[joined] = true
	c.mu.Unlock()
	defer func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		delete(c.attached, joined)
	}()
	go followSize(c.terminal, client.resize)
	left := make(chan struct{})
	if client.stdin != nil {
		go func() {
			_, _ = io.Copy(c.input, client.stdin)
			if c.config.GetStdinOnce() && c.terminal == nil {
				closeAll(c.input) // the client stays for the remaining output
			} else {
				close(left)
			}
		}()
	}
	select {
	case <-exited:
	case <-left:
	case <-ctx.Done():
	}
	return nil
}

// followSize resizes a terminal as its client asks. It drains sizes even if terminal is nil.
func followSize(terminal *os.File, sizes <-chan remotecommand.TerminalSize) {
	if sizes == nil {
		return
	}
	for size := range sizes {
		resize(terminal, size)
	}
}

func resize(terminal *os.File, size remotecommand.TerminalSize) {
	raw, err := terminal.SyscallConn()
	if err != nil {
		return
	}
	_ = raw.Control(func(fd uintptr) {
		_ = unix.IoctlSetWinsize(int(fd), unix.TIOCSWINSZ, &unix.Winsize{Row: size.Height, Col: size.Width})
	})
}
