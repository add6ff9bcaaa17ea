// Package reexec starts this binary again as one of its child processes, and links the two
// processes. Each end sees the link close when the other dies, however it dies.
package reexec

import (
	"encoding/json"
	"fmt"
	"net"
	"os"
	"os/exec"
	"strings"
	"syscall"

	"github.com/seatrial/seatrial/internal/api/errcode"
)

// The names of the child processes. `ps` shows each after "seatrial:".
const (
	Supervisor   = "supervisor"
	ControlPlane = "controlplane"
	Node         = "node"
	CertManager  = "cert-manager"
	// CertManagerDaemon is CertManager for a cluster that has no Supervisor.
	CertManagerDaemon = "cert-manager-sidecar"
	// Forwarder holds the local ports of an environment's forwards.
	Forwarder = "forwarder"
	// Probe tries the kernel's features in namespaces of its own.
	Probe = "probe"
	// Builder runs one RUN instruction of a Dockerfile.
	Builder = "builder"
	// HostCommands runs the commands that seatrial.yaml puts in the place of containers, and HostLauncher starts one.
	HostCommands = "host-commands"
	HostLauncher = "host-launcher"
	// Remover deletes the paths that it is sent.
	Remover = "remover"
)

// Self names the running binary even after its file is replaced or out of reach.
const Self = "/proc/self/exe"

const (
	namePrefix = "seatrial:"
	linkFD     = 3
)

// ErrGone means that the process at the other end of a link has exited.
var ErrGone error = &errcode.Error{Code: errcode.ProcessExited, Message: "the process exited"}

// ChildName returns the name that Command gave this process, and whether it has one.
func ChildName() (string, bool) { return NameIn(os.Args) }

// NameIn is ChildName for the process with these arguments.
func NameIn(args []string) (string, bool) { return strings.CutPrefix(args[0], namePrefix) }

// Command returns the command that runs executable as the child process with a name, with an empty
// environment and this process's standard error.
func Command(executable, name string) *exec.Cmd {
	return &exec.Cmd{
		Path:   executable,
		Args:   []string{namePrefix + name},
		Env:    []string{},
		Dir:    "/",
		Stdout: os.Stderr,
		Stderr: os.Stderr,
	}
}

// Start starts cmd and returns the link to it. The child finds files with Inherited.
func Start(cmd *exec.Cmd, files ...*os.File) (*Link, error) {
	ours, theirs, err := socketPair()
	if err != nil {
		return nil, err
	}
	defer func() { _ = theirs.Close() }()
	link, err := newLink(ours)
	if err != nil {
		return nil, err
	}
	cmd.ExtraFiles = append([]*os.File{theirs}, files...)
	if err := cmd.Start(); err != nil {
		link.Close()
		return nil, err
	}
	return link, nil
}

func socketPair() (ours, theirs *os.File, err error) {
	// The lock keeps a concurrent fork from inheriting an end.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	fds, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err != nil {
		return nil, nil, fmt.Errorf("making a socket pair: %w", err)
	}
	syscall.CloseOnExec(fds[0])
	syscall.CloseOnExec(fds[1])
	return os.NewFile(uintptr(fds[0]), "link"), os.NewFile(uintptr(fds[1]), "link"), nil
}

// Parent returns the link to the process that started this one.
func Parent() (*Link, error) {
	return newLink(os.NewFile(linkFD, "link"))
}

// Inherited returns the file that Start was given at index.
func Inherited(index int) *os.File {
	fd := linkFD + 1 + index
	syscall.CloseOnExec(fd)
	return os.NewFile(uintptr(fd), "inherited")
}

// Link carries JSON messages between a parent and its child.
type Link struct {
	conn    net.Conn
	decoder *json.Decoder
}

type message struct {
	Value json.RawMessage `json:"value,omitempty"`
	errcode.Error
}

func newLink(socket *os.File) (*Link, error) {
	defer func() { _ = socket.Close() }()
	conn, err := net.FileConn(socket)
	if err != nil {
		return nil, fmt.Errorf("opening the link between processes: %w", err)
	}
	return &Link{conn: conn, decoder: json.NewDecoder(conn)}, nil
}

// Send sends value, which may be nil for a bare signal.
func (l *Link) Send(value any) error {
	encoded, err := json.Marshal(value)
	if err != nil {
		return err
	}
	if json.NewEncoder(l.conn).Encode(message{Value: encoded}) != nil {
		return ErrGone
	}
	return nil
}

// Fail makes the other end's next Receive return failure.
func (l *Link) Fail(failure error) {
	_ = json.NewEncoder(l.conn).Encode(message{Error: *errcode.From(failure)})
}

// Receive waits for the next message and stores it in into, unless that is nil.
func (l *Link) Receive(into any) error {
	var next message
	switch {
	case l.decoder.Decode(&next) != nil:
		return ErrGone
	case next.Message != "":
		return &next.Error
	case into == nil:
		return nil
	}
	return json.Unmarshal(next.Value, into)
}

// Close closes the link, which ends a Receive at either end.
func (l *Link) Close() { _ = l.conn.Close() }
