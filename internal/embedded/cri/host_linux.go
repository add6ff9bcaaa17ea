package cri

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"reflect"
	"strconv"
	"sync"
	"syscall"
	"time"

	"github.com/seatrial/seatrial/internal/api/control"
	"github.com/seatrial/seatrial/internal/api/imageset"
	"github.com/seatrial/seatrial/internal/sys/accept"
)

// OnHost and a Deployment's name are the command of a container in whose place a command runs on the user's machine.
const OnHost = "seatrial:on-host"

const (
	volumeCheckInterval = time.Second
	killedCode          = 128 + int(syscall.SIGKILL)
)

// isOnHost reports whether the container only stands for a command on the user's machine.
func (c *container) isOnHost() bool { return c.image.ID == imageset.HostID }

// hostLink is such a container's connection to the command's runner.
type hostLink struct {
	stream  io.ReadWriteCloser
	sending sync.Mutex
}

func (l *hostLink) send(message control.ToHost) {
	l.sending.Lock()
	defer l.sending.Unlock()
	_ = json.NewEncoder(l.stream).Encode(message) // A broken link ends followHost.
}

func (s *service) dialHost(c *container, path string) (io.ReadWriteCloser, error) {
	return s.Images.DialHost(context.Background(), c.sandbox.config.GetMetadata().GetNamespace(), c.config.GetCommand()[1], path)
}

func (s *service) startOnHost(c *container) error {
	fail := func(err error) error {
		s.finish(c, startFailedCode, "StartError", err.Error())
		return fmt.Errorf("reaching the command that runs in the container's place: %w", err)
	}
	if err := c.console.log.open(); err != nil {
		return fail(err)
	}
	stream, err := s.dialHost(c, control.RunOnHost)
	if err != nil {
		return fail(err)
	}
	link := &hostLink{stream: stream}
	described := control.HostContainer{Pod: c.sandbox.config.GetMetadata().GetName(), Args: c.config.GetArgs()}
	for _, variable := range c.config.GetEnvs() {
		described.Env = append(described.Env, variable.GetKey()+"="+string(variable.GetValue()))
	}
	volumes := readVolumes(c.config.GetMounts())
	link.send(control.ToHost{Container: &described, Volumes: volumes})
	c.terminate = func() { link.send(control.ToHost{Terminate: true}) }
	c.kill = func() { _ = stream.Close() }
	c.markRunning(time.Now())
	go sendChangedVolumes(c, link, volumes)
	go func() {
		code := s.followHost(c, stream)
		_ = stream.Close()
		s.finish(c, code, c.exitReason(code), "")
	}()
	return nil
}

// followHost returns the command's exit status.
func (s *service) followHost(c *container, stream io.Reader) int {
	stdout, stderr := logStream{log: c.console.log, name: "stdout"}, logStream{log: c.console.log, name: "stderr"}
	defer stdout.write(nil, true)
	defer stderr.write(nil, true)
	var ports forwardedPorts
	defer ports.close()
	for messages := json.NewDecoder(stream); ; {
		var message control.FromHost
		if err := messages.Decode(&message); err != nil {
			return killedCode
		}
		stdout.write(message.Stdout, false)
		stderr.write(message.Stderr, false)
		for _, port := range message.Ports {
			if err := s.forwardToHost(c, port, &ports); err != nil {
				stderr.write(fmt.Appendf(nil, "seatrial: port %d does not lead to the command: %v\n", port, err), false)
			}
		}
		if message.Exit != nil {
			return *message.Exit
		}
	}
}

// forwardedPorts are those of a pod that lead to the command.
type forwardedPorts struct {
	listeners  []net.Listener
	forwarding sync.WaitGroup
}

// close must return before the container counts as exited, which lets its pod's link go. A client
// that has not been told by then, such as the API server, would send its next request into the void.
func (p *forwardedPorts) close() {
	for _, listener := range p.listeners {
		_ = listener.Close()
	}
	p.forwarding.Wait()
}

// forwardToHost listens on a port in the pod, and adds it to ports.
func (s *service) forwardToHost(c *container, port int, ports *forwardedPorts) error {
	var listener net.Listener
	err := c.sandbox.within(nil, func() (err error) {
		listener, err = net.ListenTCP("tcp4", &net.TCPAddr{Port: port})
		return err
	})
	if err != nil {
		return err
	}
	dial := func() (io.ReadWriteCloser, error) { return s.dialHost(c, control.ConnectToHost+strconv.Itoa(port)) }
	ports.listeners = append(ports.listeners, listener)
	ports.forwarding.Go(func() { accept.Forward(listener, dial) })
	return nil
}

// sendChangedVolumes passes on what the kubelet renews, such as the token and certificates.
func sendChangedVolumes(c *container, link *hostLink, sent []control.HostVolume) {
	for {
		select {
		case <-c.exited:
			return
		case <-time.After(volumeCheckInterval):
		}
		if current := readVolumes(c.config.GetMounts()); !reflect.DeepEqual(current, sent) {
			sent = current
			link.send(control.ToHost{Volumes: current})
		}
	}
}
