// Package control is what the command line and an embedded cluster's supervisor
// agree on. A supervisor outlives the binary that started it, so this may only grow.
package control

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/seatrial/seatrial/internal/api/imageset"
	"github.com/seatrial/seatrial/internal/project/config"
)

// Files in a cluster's folder.
const (
	Socket = "control.sock"
	Log    = "cluster.log"
	// Refusals has an audit.k8s.io/v1 Event on each line.
	Refusals = "refusals.log"
	// Cgroup is a symbolic link to the cluster's, if it has one. With v1, the links to its other folders start with this name.
	Cgroup = "cgroup"
	// Nodes is the folder with the files of nodes and pods, which belong to the cluster's users.
	Nodes = "nodes"
)

// removalCheckInterval paces a poll, since the machine may have no inotify instance to spare.
const removalCheckInterval = time.Second

// The ConfigMap in kube-system that has config.Hosts as JSON, for the cluster's DNS.
const (
	HostsConfigMap = "seatrial-hosts"
	HostsKey       = "hosts.json"
)

// A Node gets the condition DiskFull when the disk with its pods' files is first full. The message names
// the largest writers, and stays when the condition becomes false.
const (
	DiskFull = "DiskFull"
	// FilledByPods and FilledByOthers are the condition's reasons.
	FilledByPods   = "FilledByPods"
	FilledByOthers = "FilledByOthers"
)

// Settings is the first message to a supervisor. After Ready, a second message
// of any kind lets the cluster outlive the sender; until then it dies with it.
// It also inherits a lock on Dir, which it holds until it exits.
type Settings struct {
	// Dir is the cluster's own folder, which goes when the cluster is stopped.
	Dir     string
	Cache   string
	Cluster config.Cluster
}

// Ready is the supervisor's answer, once the cluster takes pods.
type Ready struct{ Kubeconfig []byte }

// Images is where a cluster's images come from.
type Images struct {
	Built   imageset.Set
	Mirrors config.Mirrors
}

// Requests on Socket, as an HTTP method and path.
const (
	// SetImages takes Images.
	SetImages = "PUT /images"
	// AddImages takes an imageset.Set of another project's, which adds to the earlier ones.
	AddImages = "POST /lent-images"
	// SetStubs takes config.Stubs.
	SetStubs = "PUT /stubs"
	// UsedStubs is answered with the names of the stubs that pods have used.
	UsedStubs = "GET /used-stubs"
	// StartCertManager is answered once its caches are synced.
	StartCertManager = "PUT /cert-manager"
	StopCertManager  = "DELETE /cert-manager"
	// CertManagerExited is answered with true if it was started, and has ended without being stopped.
	CertManagerExited = "GET /cert-manager/exited"
	// Stop is answered at once, and the answer ends when the supervisor has exited.
	Stop = "POST /stop"
)

// Listen opens the socket in dir. Closing it leaves the file, since the path that it was opened by may no longer lead there.
func Listen(dir, name string) (net.Listener, error) {
	return withSocketPath(dir, name, func(path string) (net.Listener, error) {
		listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: path})
		if err != nil {
			return nil, err
		}
		listener.SetUnlinkOnClose(false)
		return listener, nil
	})
}

// Dial connects to the socket in dir.
func Dial(ctx context.Context, dir, name string) (net.Conn, error) {
	return withSocketPath(dir, name, func(path string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, "unix", path)
	})
}

// Signal sends a signal to the process that listens at the other end of conn, if PeerPID knows it.
func Signal(conn net.Conn, signal syscall.Signal) {
	if pid := PeerPID(conn); pid > 0 {
		_ = syscall.Kill(pid, signal) // It may have exited.
	}
}

// AwaitRemoval returns when a socket's file is gone or is another file, as it is once a later environment
// of the same project has taken over the folder. No command can then find the process that listens on it.
func AwaitRemoval(path string, original os.FileInfo) {
	for range time.Tick(removalCheckInterval) {
		current, err := os.Stat(path)
		// Any other error, as from a network filesystem, may pass.
		if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) || err == nil && !os.SameFile(original, current) {
			return
		}
	}
}

// withSocketPath calls use with a path to the socket in dir that is short
// enough for bind and connect.
func withSocketPath[T any](dir, name string, use func(path string) (T, error)) (result T, err error) {
	const longest = 100
	if path := filepath.Join(dir, name); len(path) <= longest {
		return use(path)
	}
	folder, err := os.Open(dir)
	if err != nil {
		return result, err
	}
	defer func() { _ = folder.Close() }()
	return use(fmt.Sprintf("/proc/self/fd/%d/%s", folder.Fd(), name))
}
