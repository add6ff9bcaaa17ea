// Package host runs a command on this machine in the place of a Deployment's container, on an embedded cluster.
//
// The pod stays. Its node sends the Runner the container's variables and volumes, passes on the connections
// to its ports, and writes the command's output to its log. When the kubelet stops the container, the
// command is stopped, and it starts again with the next one. Whatever looks at the pod therefore sees the command.
package host

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/seatrial/seatrial/internal/api/control"
	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/kube"
	"github.com/seatrial/seatrial/internal/portforward"
	"github.com/seatrial/seatrial/internal/project/config"
	"github.com/seatrial/seatrial/internal/project/input"
	"github.com/seatrial/seatrial/internal/sys/accept"
	"github.com/seatrial/seatrial/internal/watch"
)

// Command is what to run, and in whose place. It crosses processes as JSON.
type Command struct {
	Deployment types.NamespacedName
	Container  string
	// Image is the container's.
	Image string

	// Args start with the program. AddArgs appends the container's.
	Args    []string
	AddArgs bool
	Dir     string
	// Env is the user's. ImageEnv and DefaultArgs are the image's, which the container's own override.
	Env, ImageEnv, DefaultArgs []string
	// Ports leads from a port of the pod to this machine's, where the two differ.
	Ports map[int]int
	// Files are shown to the command at other paths.
	Files []Mount

	// Sources are where the command's source code is. Refresh restarts it when that has changed.
	Sources watch.Scope
	// Debugger marks a command that must be neither restarted for its sources nor elected.
	Debugger bool
	// Declared marks one of seatrial.yaml's. When it exits, its container does, and the kubelet starts it again.
	Declared bool
	// Isolated gives it a network of its own, so that it can run for several clusters at once.
	Isolated bool
	// StartLimit is how long after its start Refresh waits for a sign of life.
	StartLimit time.Duration

	Hosts   config.Hosts
	NoProxy bool
}

// Runner runs one Command. Set its exported fields, and call Start.
type Runner struct {
	Command
	// Client is the administrator's, and ClusterDir the cluster's folder.
	Client     *kube.Client
	ClusterDir string
	// Stdout and Stderr get the command's output, as the container's log does.
	Stdout, Stderr io.Writer
	// Foreground gives the command this process's input and terminal.
	Foreground bool
	Emit       event.Sink

	// dir has the socket's name without its extension, and holds the volumes.
	dir   string
	proxy *portforward.Proxy
	claim io.Closer
	stop  context.CancelFunc
	// turn is held by the one container that runs the command. Other replicas only pass their connections on.
	turn chan struct{}
	// ended gets the outcome of a command that is not declared.
	ended      chan outcome
	containers sync.WaitGroup

	mu sync.Mutex
	// current is the command's latest start, and changed is closed and replaced with each change to it.
	current *attempt
	changed chan struct{}
	// builtFrom is the state of the sources when the present program was first started.
	builtFrom sources
	ports     map[int]bool
	closing   bool
}

type outcome struct {
	status int
	err    error
}

const socketPattern = "host-*.sock"

// Start has the Deployment's pods replaced by ones that the command stands in for. Call Close unless it fails.
func (r *Runner) Start(ctx context.Context) error {
	serving, stop := context.WithCancel(context.WithoutCancel(ctx))
	r.stop, r.turn, r.ended = stop, make(chan struct{}, 1), make(chan outcome, 1)
	r.changed, r.ports = make(chan struct{}), map[int]bool{}
	r.dir = filepath.Join(r.ClusterDir, "host-"+rand.Text()[:8])
	if err := r.serve(serving); err != nil {
		r.Close()
		return err
	}
	if err := r.makeClaim(serving); err != nil {
		r.Close()
		return err
	}
	return nil
}

func (r *Runner) socket() string { return filepath.Base(r.dir) + ".sock" }

func (r *Runner) serve(ctx context.Context) error {
	if err := os.Mkdir(r.dir, 0o700); err != nil {
		return err
	}
	var err error
	r.proxy, err = portforward.StartProxy(ctx, portforward.Names{Client: r.Client, Hosts: r.Hosts}, r.Env, func(error) {})
	if err != nil {
		return err
	}
	if err := r.letOut(ctx); err != nil {
		return err
	}
	listener, err := control.Listen(r.ClusterDir, r.socket())
	if err != nil {
		return err
	}
	mux := http.NewServeMux()
	mux.HandleFunc(control.RunOnHost, r.serveContainer)
	mux.HandleFunc(control.ConnectToHost+"{port}", r.serveConnection)
	mux.HandleFunc(refreshPath, r.serveRefresh)
	mux.HandleFunc(deploymentPath, func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, r.Deployment.String()) })
	server := &http.Server{Handler: mux, ReadHeaderTimeout: time.Minute, BaseContext: func(net.Listener) context.Context { return ctx }}
	context.AfterFunc(ctx, func() { _ = server.Close() })
	go func() { _ = server.Serve(accept.Retrying(listener, nil)) }()
	return nil
}

func (r *Runner) makeClaim(ctx context.Context) error {
	body, err := json.Marshal(control.HostClaim{
		Namespace: r.Deployment.Namespace, Deployment: r.Deployment.Name, Container: r.Container, Socket: r.socket(), Restore: !r.Declared,
	})
	if err != nil {
		return err
	}
	method, path, _ := strings.Cut(control.ClaimDeployment, " ")
	request, err := http.NewRequestWithContext(ctx, method, "http://supervisor"+path, bytes.NewReader(body))
	if err != nil {
		return err
	}
	response, err := control.Client(r.ClusterDir, control.Socket).Do(request)
	if err != nil {
		return fmt.Errorf("the cluster has stopped: %w", err)
	}
	if response.StatusCode == http.StatusOK {
		r.claim = response.Body
		return nil
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode == http.StatusNotFound {
		return errors.New("an older seatrial started this environment; run `seatrial reset` first")
	}
	message, _ := io.ReadAll(response.Body)
	return input.Errorf(input.Position{}, "%s", bytes.TrimSpace(message))
}

// Wait returns the status of a command that has exited by itself.
func (r *Runner) Wait(ctx context.Context) (int, error) {
	select {
	case ended := <-r.ended:
		return ended.status, ended.err
	case <-ctx.Done():
		return 0, context.Cause(ctx)
	}
}

// Release gives the Deployment back. Its containers end, and the command with them, as the pods are replaced.
func (r *Runner) Release() {
	r.update(func() { r.closing = true })
	if r.claim != nil {
		_ = r.claim.Close()
	}
}

// Close is Release, and also kills the command if it still runs.
func (r *Runner) Close() {
	r.Release()
	r.stop()
	r.containers.Wait()
	_ = os.Remove(filepath.Join(r.ClusterDir, r.socket()))
	_ = os.RemoveAll(r.dir) // It goes with the cluster's folder in any case.
}

// update makes a change with the lock held, and tells those who wait for one.
func (r *Runner) update(change func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	change()
	close(r.changed)
	r.changed = make(chan struct{})
}

// await returns when done, which is called with the lock held, is true. It reports false if ctx has ended first.
func (r *Runner) await(ctx context.Context, done func() bool) bool {
	for {
		r.mu.Lock()
		isDone, changed := done(), r.changed
		r.mu.Unlock()
		if isDone {
			return true
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return false
		}
	}
}
