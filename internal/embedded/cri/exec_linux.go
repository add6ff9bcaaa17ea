package cri

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"slices"
	"sync"
	"syscall"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	cri "k8s.io/cri-api/pkg/apis/runtime/v1"
	"k8s.io/cri-streaming/pkg/streaming/remotecommand"

	"github.com/seatrial/seatrial/internal/embedded/cri/launch"
	"github.com/seatrial/seatrial/internal/sys/loadaware"
)

// maxProbeOutput keeps both of a probe's streams within one gRPC message.
const maxProbeOutput = 4 << 20

// streams are a client's ends of a command; any may be nil.
type streams struct {
	stdin          io.Reader
	stdout, stderr io.Writer
	terminal       bool
	resize         <-chan remotecommand.TerminalSize
}

// ExecSync runs the commands of probes and lifecycle hooks.
func (s *service) ExecSync(ctx context.Context, request *cri.ExecSyncRequest) (*cri.ExecSyncResponse, error) {
	if request.GetTimeout() > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, time.Duration(request.GetTimeout())*time.Second)
		defer cancel()
	}
	var stdout, stderr limitedBuffer
	code, err := s.execute(ctx, request.GetContainerId(), request.GetCmd(), streams{stdout: &stdout, stderr: &stderr})
	if ctx.Err() != nil {
		return nil, status.Error(codes.DeadlineExceeded, "the command timed out")
	}
	return &cri.ExecSyncResponse{Stdout: stdout.kept.Bytes(), Stderr: stderr.kept.Bytes(), ExitCode: int32(code)}, err
}

// limitedBuffer keeps the start of what is written to it.
type limitedBuffer struct{ kept bytes.Buffer }

func (b *limitedBuffer) Write(data []byte) (int, error) {
	b.kept.Write(data[:min(len(data), maxProbeOutput-b.kept.Len())])
	return len(data), nil
}

// execute runs a command in a container and returns its exit status.
func (s *service) execute(ctx context.Context, id string, command []string, client streams) (int, error) {
	c, err := s.running(id)
	if err != nil {
		return 0, err
	}
	if !c.hasProcess() {
		return 0, c.noProcessError()
	}
	if len(command) == 0 {
		return 0, errors.New("no command specified")
	}
	ours, theirs, err := pipesFor(client)
	if err != nil {
		return 0, err
	}
	defer func() { closeAll(ours[:]...) }()
	spec := c.execSpec(command, client.terminal)
	p, err := s.spawn(c.sandbox, spawnRequest{spec: spec, pid: c.pid, mounts: c.mounts, stdio: theirs, started: c.joinCgroup})
	closeAll(theirs[:]...)
	if err != nil {
		return 0, err
	}
	if p.terminal != nil {
		ours[0], ours[1] = p.terminal, p.terminal
		go followSize(p.terminal, client.resize)
	}
	code := relay(ctx, p, ours, client)
	if code != 0 {
		s.checkDisk(true)
	}
	return code, nil
}

// execSpec runs a command with the user, privileges and variables of the container's own process.
func (c *container) execSpec(command []string, terminal bool) launch.Spec {
	p := c.spec.Process
	if terminal && !p.Terminal {
		p.Env = append(slices.Clone(p.Env), []byte("TERM=xterm"))
	}
	p.Args, p.Terminal = command, terminal
	return launch.Spec{Task: launch.Exec, Process: p}
}

// pipesFor returns both ends of a command's standard streams. A command with a terminal needs none.
func pipesFor(client streams) (ours, theirs [3]*os.File, err error) {
	if client.terminal {
		return ours, theirs, nil
	}
	if client.stdin != nil {
		if theirs[0], ours[0], err = pipe(); err != nil {
			return ours, theirs, err
		}
	}
	for _, stream := range []int{syscall.Stdout, syscall.Stderr} {
		if ours[stream], theirs[stream], err = pipe(); err != nil {
			closeAll(ours[:]...)
			closeAll(theirs[:]...)
			return ours, theirs, err
		}
	}
	return ours, theirs, nil
}

// relay copies between a process and its client until the process has ended.
func relay(ctx context.Context, p *process, ours [3]*os.File, client streams) int {
	if client.stdin != nil {
		go func() {
			_, _ = io.Copy(ours[0], client.stdin)
			if p.terminal == nil {
				closeAll(ours[0])
			}
		}()
	}
	var copying sync.WaitGroup
	for i, to := range []io.Writer{client.stdout, client.stderr} {
		if from := ours[i+1]; from != nil {
			copying.Go(func() { p.copyOutput(to, from) })
		}
	}
	// The launcher made the command the leader of its own process group.
	defer context.AfterFunc(ctx, func() { _ = syscall.Kill(-p.Pid, syscall.SIGKILL) })()
	code := p.wait()
	for _, output := range ours[1:] {
		_ = output.SetReadDeadline(time.Now().Add(loadaware.Stretch(drainTime)))
	}
	copying.Wait()
	return code
}

// copyOutput copies one of the process's streams to a client, which may be nil.
func (p *process) copyOutput(to io.Writer, from *os.File) {
	if to == nil {
		to = io.Discard
	}
	if _, err := io.Copy(to, from); err != nil && p.terminal == nil {
		closeAll(from) // so that the process learns that no one reads
	}
}
