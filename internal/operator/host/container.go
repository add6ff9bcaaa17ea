package host

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/seatrial/seatrial/internal/api/control"
	"github.com/seatrial/seatrial/internal/api/event"
)

// failedStatus is that of a container whose command could not be started.
const failedStatus = 128

// container is one that the command stands in for.
type container struct {
	*Runner
	control.HostContainer
	pod     *corev1.Pod
	ports   []int
	volumes volumes

	sending sync.Mutex
	link    io.ReadWriteCloser
}

// serveContainer answers control.RunOnHost.
func (r *Runner) serveContainer(w http.ResponseWriter, request *http.Request) {
	isClosing := false
	r.update(func() {
		if isClosing = r.closing; !isClosing {
			r.containers.Add(1)
		}
		// How the command ended for an earlier container is no news any more.
		if r.current != nil && r.current.wanted.Err() != nil {
			r.current = nil
		}
	})
	if isClosing {
		http.Error(w, "the command has ended", http.StatusGone)
		return
	}
	defer r.containers.Done()
	link, err := control.AcceptStream(w)
	if err != nil {
		return
	}
	defer func() { _ = link.Close() }()
	c := &container{Runner: r, link: link}
	status, err := c.serve(request.Context())
	if err != nil {
		status = failedStatus
		c.send(control.FromHost{Stderr: fmt.Appendf(nil, "seatrial: %v\n", err)})
	}
	c.send(control.FromHost{Exit: &status})
}

func (c *container) send(message control.FromHost) {
	c.sending.Lock()
	defer c.sending.Unlock()
	_ = json.NewEncoder(c.link).Encode(message) // A broken link ends follow.
}

// serve returns the container's exit status.
func (c *container) serve(ctx context.Context) (int, error) {
	defer context.AfterFunc(ctx, func() { _ = c.link.Close() })()
	messages := json.NewDecoder(c.link)
	var first control.ToHost
	if err := messages.Decode(&first); err != nil {
		return 0, err
	}
	dir, err := os.MkdirTemp(c.dir, "container-")
	if err != nil {
		return 0, err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	c.HostContainer, c.volumes = *first.Container, newVolumes(dir, first.Volumes)
	if err := c.prepare(ctx, first.Volumes); err != nil {
		return 0, err
	}
	alive, kill := context.WithCancel(ctx)
	wanted, terminate := context.WithCancel(alive)
	go func() {
		defer kill()
		c.follow(messages, terminate)
	}()
	defer terminate()
	select {
	case c.turn <- struct{}{}:
		defer func() { <-c.turn }()
	case <-wanted.Done():
		return 0, nil
	}
	return c.runUntilStopped(wanted, alive)
}

func (c *container) prepare(ctx context.Context, volumes []control.HostVolume) error {
	if err := c.volumes.write(volumes); err != nil {
		return err
	}
	var err error
	if c.pod, err = c.Client.Typed.CoreV1().Pods(c.Deployment.Namespace).Get(ctx, c.Pod, metav1.GetOptions{}); err != nil {
		return err
	}
	template := corev1.PodTemplateSpec{ObjectMeta: c.pod.ObjectMeta, Spec: c.pod.Spec}
	if c.ports, err = c.PortsOf(ctx, template); err != nil {
		return err
	}
	c.update(func() {
		for _, port := range c.ports {
			c.Runner.ports[port] = true
		}
	})
	c.send(control.FromHost{Ports: c.ports})
	return nil
}

// follow returns when the node has closed the link.
func (c *container) follow(messages *json.Decoder, terminate func()) {
	for {
		var message control.ToHost
		if err := messages.Decode(&message); err != nil {
			return
		}
		if message.Terminate {
			terminate()
		} else if err := c.volumes.write(message.Volumes); err != nil && !os.IsNotExist(err) {
			c.Emit(event.Warning{Text: "cannot renew the command's volumes: " + err.Error()})
		}
	}
}

// runUntilStopped runs the command, and again whenever Refresh asks. wanted ends when the
// kubelet asks the container to stop, and alive when it kills it.
func (c *container) runUntilStopped(wanted, alive context.Context) (int, error) {
	for isRefresh := false; ; isRefresh = true {
		a := c.begin(wanted)
		if a == nil {
			<-wanted.Done()
			return 0, nil
		}
		status, err := c.run(alive, a)
		isStopped, hasStarted := c.end(a, status, err)
		switch {
		case wanted.Err() != nil:
			return 0, nil //nolint:nilerr // The container was asked to stop, so how the command ended does not matter.
		case isStopped:
			continue
		case c.Declared:
			return status, err
		case isRefresh && !hasStarted && err == nil && status != interruptedStatus:
			// An edit that does not compile should not end the session.
			c.Emit(event.Note{Text: fmt.Sprintf("the command exited with status %d; the next `seatrial test` starts it again", status)})
		default:
			c.update(func() { c.closing = true })
			c.ended <- outcome{status, err}
		}
		<-a.wanted.Done()
	}
}

// log also keeps the end of the output, to explain a failure.
func (c *container) log(a *attempt, message control.FromHost) {
	const kept = 4096
	c.send(message)
	c.mu.Lock()
	defer c.mu.Unlock()
	a.output = slices.Concat(a.output, message.Stdout, message.Stderr)
	a.output = a.output[max(0, len(a.output)-kept):]
}

// output passes one of the command's streams to the user and to the container's log.
type output struct {
	user io.Writer
	log  func([]byte)
}

func (o output) Write(data []byte) (int, error) {
	o.log(data)
	_, _ = o.user.Write(data) // The command goes on even if nobody reads this.
	return len(data), nil
}
