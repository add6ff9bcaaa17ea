package cri

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
	cri "k8s.io/cri-api/pkg/apis/runtime/v1"

	"github.com/seatrial/seatrial/internal/embedded/cri/launch"
	"github.com/seatrial/seatrial/internal/embedded/imagefeed"
	"github.com/seatrial/seatrial/internal/embedded/namespace"
	"github.com/seatrial/seatrial/internal/sys/host/cgroup"
)

// startFailedCode is the exit status that runtimes give a container that never ran.
const startFailedCode = 128

type container struct {
	id      string
	sandbox *sandbox
	config  *cri.ContainerConfig
	created time.Time

	// These are set before the container is listed.
	image    *imagefeed.Image
	imageRef string // the image's name with a digest
	spec     launch.Spec
	console  *console
	cgroup   cgroup.Set // zero where there are none

	// starting is held while the process is being started.
	starting sync.Mutex
	// These are set before the phase becomes running.
	process     *process
	pid, mounts *os.File // namespaces
	exited      chan struct{}
	// terminate asks the running container to stop, and kill makes it. They are guarded by starting.
	terminate, kill func()

	mu    sync.Mutex
	state containerState
}

type containerState struct {
	phase             cri.ContainerState
	started, finished int64
	exitCode          int
	reason, message   string
	resources         *cri.LinuxContainerResources
}

func newContainer(box *sandbox, config *cri.ContainerConfig) *container {
	return &container{
		id: newID(), sandbox: box, config: config, created: time.Now(), exited: make(chan struct{}),
		console: newConsole(filepath.Join(box.config.GetLogDirectory(), config.GetLogPath()), config),
		state:   containerState{resources: config.GetLinux().GetResources()},
	}
}

func (c *container) path(name string) string { return filepath.Join(containersDir, c.id, name) }

func (c *container) security() *cri.LinuxContainerSecurityContext {
	return c.config.GetLinux().GetSecurityContext()
}

func (c *container) current() containerState {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.state
}

func (c *container) isRunning() bool {
	return c.current().phase == cri.ContainerState_CONTAINER_RUNNING
}

// hasProcess is false for a container that has no files and no cgroup either.
func (c *container) hasProcess() bool { return !c.isStub() && !c.isOnHost() }

// noProcessError refuses what needs the real program, so that a test cannot take silence for success.
func (c *container) noProcessError() error {
	if c.isOnHost() {
		return fmt.Errorf("a command on the host runs in the place of the container %s", c.config.GetMetadata().GetName())
	}
	return fmt.Errorf(`%s; for the real one, give it "stub: false" under "images" in seatrial.yaml`, c.stubNotice())
}

func (c *container) markRunning(started time.Time) {
	c.update(func(state *containerState) {
		state.phase, state.started = cri.ContainerState_CONTAINER_RUNNING, started.UnixNano()
	})
}

func (c *container) update(change func(*containerState)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	change(&c.state)
}

func (s *service) start(c *container) error {
	c.starting.Lock()
	defer c.starting.Unlock()
	if c.current().phase != cri.ContainerState_CONTAINER_CREATED {
		return errors.New("the container was started before")
	}
	if c.isStub() {
		return s.startStub(c)
	}
	if c.isOnHost() {
		return s.startOnHost(c)
	}
	started := time.Now()
	if err := s.launch(c); err != nil {
		s.finish(c, startFailedCode, "StartError", err.Error())
		return err
	}
	// It may have just exited.
	c.terminate = func() { _ = c.process.Signal(c.stopSignal()) }
	c.kill = func() { _ = c.process.Kill() }
	c.markRunning(started)
	go func() {
		code := c.process.wait()
		if c.security().GetNamespaceOptions().GetPid() != cri.NamespaceMode_CONTAINER {
			killAllIn(c.mounts)
		}
		s.finish(c, code, c.exitReason(code), "")
	}()
	return nil
}

func (s *service) launch(c *container) error {
	request := spawnRequest{spec: c.spec, cloneFlags: unix.CLONE_NEWNS, started: c.adopt}
	if err := s.choosePIDNamespace(c, &request); err != nil {
		return err
	}
	stdio, err := c.console.open()
	if err != nil {
		return err
	}
	defer closeAll(stdio[:]...)
	request.stdio = stdio
	if c.process, err = s.spawn(c.sandbox, request); err != nil {
		return err
	}
	c.console.useTerminal(c.process.terminal)
	return nil
}

// adopt opens the namespaces of the container's first process, for exec to join, and moves it to the cgroup.
func (c *container) adopt(pid int) error {
	var err error
	if c.pid, err = namespace.Open(pid, "pid"); err != nil {
		return err
	}
	if c.mounts, err = namespace.Open(pid, "mnt"); err != nil {
		return err
	}
	return c.joinCgroup(pid)
}

// choosePIDNamespace also decides where the container's /proc comes from.
func (s *service) choosePIDNamespace(c *container, request *spawnRequest) error {
	switch modes := c.security().GetNamespaceOptions(); modes.GetPid() {
	case cri.NamespaceMode_CONTAINER:
		request.cloneFlags |= unix.CLONE_NEWPID
		request.spec.Filesystem.Mounts = withProc(c.spec.Filesystem.Mounts, "")
		return nil
	case cri.NamespaceMode_POD:
		request.pid = c.sandbox.pid
	case cri.NamespaceMode_TARGET:
		target, err := s.running(modes.GetTargetId())
		if err != nil {
			return fmt.Errorf("joining the target container: %w", err)
		}
		if !target.hasProcess() {
			return fmt.Errorf("joining the target container: %w", target.noProcessError())
		}
		request.pid = target.pid
	}
	// A nested user namespace may not mount the /proc of a PID namespace that it did not make.
	mountProc := launch.Spec{Task: launch.MountProc, ProcDir: c.path("proc")}
	helper, err := s.spawn(c.sandbox, spawnRequest{spec: mountProc, pid: request.pid})
	if err != nil {
		return err
	}
	helper.wait()
	request.spec.Filesystem.Mounts = withProc(c.spec.Filesystem.Mounts, c.path("proc"))
	return nil
}

// finish records that a container has exited, once its log is complete, and tells the kubelet.
func (s *service) finish(c *container, code int, reason, message string) {
	finished := time.Now().UnixNano()
	c.console.close()
	if code != 0 {
		s.explainFailure(c, reason)
	}
	c.update(func(state *containerState) {
		state.phase, state.finished = cri.ContainerState_CONTAINER_EXITED, finished
		state.exitCode, state.reason, state.message = code, reason, message
	})
	closeAll(c.pid, c.mounts)
	close(c.exited)
	s.notifyExit(c)
}

// killAllIn kills every process in a mount namespace. The kernel does that for
// a container with a PID namespace of its own, but not for one that shares it.
func killAllIn(mounts *os.File) {
	own, err := mounts.Stat()
	if err != nil {
		return
	}
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		if theirs, err := os.Stat("/proc/" + entry.Name() + "/ns/mnt"); err == nil && os.SameFile(own, theirs) {
			_ = syscall.Kill(pid, syscall.SIGKILL)
		}
	}
}

// stop asks the container to end, and kills it after grace.
func (c *container) stop(ctx context.Context, grace time.Duration) error {
	c.starting.Lock()
	running := c.isRunning()
	terminate, kill := c.terminate, c.kill
	c.starting.Unlock()
	if !running {
		return nil
	}
	if grace > 0 {
		terminate()
		select {
		case <-c.exited:
		case <-time.After(grace):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	kill()
	select {
	case <-c.exited:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (c *container) status() *cri.ContainerStatus {
	state, process := c.current(), c.spec.Process
	user := &cri.LinuxContainerUser{Uid: int64(process.UID), Gid: int64(process.GID)}
	for _, group := range process.Groups {
		user.SupplementalGroups = append(user.SupplementalGroups, int64(group))
	}
	name := cmp.Or(c.config.GetImage().GetUserSpecifiedImage(), c.image.ID)
	return &cri.ContainerStatus{
		Id: c.id, Metadata: c.config.GetMetadata(), Labels: c.config.GetLabels(), Annotations: c.config.GetAnnotations(),
		State: state.phase, CreatedAt: c.created.UnixNano(), StartedAt: state.started, FinishedAt: state.finished,
		ExitCode: int32(state.exitCode), Reason: state.reason, Message: state.message,
		Image: &cri.ImageSpec{Image: name, UserSpecifiedImage: name}, ImageRef: c.imageRef, ImageId: c.image.ID,
		Mounts: c.config.GetMounts(), LogPath: c.console.log.path,
		Resources: &cri.ContainerResources{Linux: state.resources}, User: &cri.ContainerUser{Linux: user},
	}
}
