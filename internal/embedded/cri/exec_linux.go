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
)

// mostProbeOutput keeps both of a probe's streams within one gRPC message.
const mostProbeOutput = 4 << 20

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
	var stdout, stderr head
	code, err := s.execute(ctx, request.GetContainerId(), request.GetCmd(), streams{stdout: &stdout, stderr: &stderr})
	if ctx.Err() != nil {
		return nil, status.Error(codes.DeadlineExceeded, "the command timed out")
	}
	return &cri.ExecSyncResponse{Stdout: stdout.kept.Bytes(), Stderr: stderr.kept.Bytes(), ExitCode: int32(code)}, err
}

// head keeps the start of what is written to it.
type head struct{ kept bytes.Buffer }

func (h *head) Write(data []byte) (int, error) {
	h.kept.Write(data[:min(len(data), mostProbeOutput-h.kept.Len())])
	return len(data), nil
}

// execute runs a command in a container and returns its exit status.
func (s *service) execute(ctx context.Context, id string, command []string, client streams) (int, error) {
	c, err := s.running(id)
	if err != nil {
		return 0, err
	}
	if c.isStub() {
		return 0, c.stubError()
	}
	if len(command) == 0 {
		return 0, errors.New("no command specified")
	}
	request := spawnRequest{spec: launch.Spec{Task: launch.Exec, Process: c.spec.Process}, pid: c.pid, mounts: c.mounts, started: c.joinCgroup}
	request.spec.Process.Args, request.spec.Process.Terminal = command, client.terminal
	var ours [3]*os.File
	defer func() { closeAll(ours[:]...) }()
	if !client.terminal {
		ours, request.stdio, err = pipesFor(client)
	} else if !c.spec.Process.Terminal {
		request.spec.Process.Env = append(slices.Clone(c.spec.Process.Env), []byte("TERM=xterm"))
	}
	var p *process
	if err == nil {
		p, err = s.spawn(c.sandbox, request)
	}
	closeAll(request.stdio[:]...)
	if err != nil {
		return 0, err
	}
	if p.terminal != nil {
		ours[0], ours[1] = p.terminal, p.terminal
		go followSize(p.terminal, client.resize)
	}
	return relay(ctx, p, ours, client), nil
}

func pipesFor(client streams) (ours, theirs [3]*os.File, err error) {
	if client.stdin != nil {
		theirs[0], ours[0], err = pipe()
	}
	for i := 1; i <= 2 && err == nil; i++ {
		ours[i], theirs[i], err = pipe()
	}
	return ours, theirs, err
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
			if to == nil {
				to = io.Discard
			}
			copying.Go(func() {
				if _, err := io.Copy(to, from); err != nil && p.terminal == nil {
					closeAll(from) // so that the process learns that no one reads
				}
			})
		}
	}
	// The launcher made the command the leader of its own process group.
	defer context.AfterFunc(ctx, func() { _ = syscall.Kill(-p.Pid, syscall.SIGKILL) })()
	code := p.wait()
	for _, output := range ours[1:] {
		_ = output.SetReadDeadline(time.Now().Add(drainTime))
	}
	copying.Wait()
	return code
}
