package runstep

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"golang.org/x/sys/unix"

	"github.com/seatrial/seatrial/internal/sys/host/userns"
	"github.com/seatrial/seatrial/internal/sys/reexec"
)

// SingleIDWarning says what a build loses where SingleID is true.
const SingleIDWarning = "you have only one user id, so in RUN chown has no effect, and su and its like fail; " + userns.RangeRemedy

// SingleID reports whether commands have only one user id, which can change the layers that they make.
func SingleID() bool { return mapping().IsSingle() }

// mapping is the widest that works. Only a trial shows whether newuidmap grants what /etc/subuid lists.
var mapping = sync.OnceValue(func() userns.Mapping {
	ids := userns.Available()
	if os.Geteuid() == 0 || ids.IsSingle() {
		return ids
	}
	cmd := command(ids, Step{})
	link, err := reexec.Start(cmd)
	if err != nil {
		return ids // Run fails in the same way, and says why.
	}
	defer link.Close()
	err = ids.Complete(cmd.Process.Pid)
	_ = cmd.Process.Kill()
	_ = cmd.Wait()
	if err != nil {
		return userns.Single()
	}
	return ids
})

// Run runs a step, and writes its changes to layer as an uncompressed tar with OCI's whiteouts. If the
// command fails, the error is an *ExitError. None of the step's processes outlives the call, or this process.
func (r Runner) Run(ctx context.Context, step Step, output, layer io.Writer) error {
	if len(step.Args) == 0 {
		return errors.New("there is no command to run")
	}
	ids := mapping()
	step.Env = slices.Concat(proxyVariables(), step.Env)
	request := Request{Step: step, Dir: filepath.Join(r.Dir, ids.Key()), Layers: step.allLayers(), SingleID: ids.IsSingle()}
	if err := ids.MakeDir(request.Dir); err != nil {
		return fmt.Errorf("making the cache of unpacked images: %w", err)
	}
	var copying streams
	files, err := r.inherited(request, &copying, output, layer)
	if err != nil {
		return copying.finish(files, err)
	}
	return copying.finish(files, runChild(ctx, ids, request, files))
}

// inherited opens the child's files. It returns those that it has opened even with an error.
func (r Runner) inherited(request Request, copying *streams, output, layer io.Writer) ([]*os.File, error) {
	var files []*os.File
	for _, to := range []io.Writer{OutputFile: output, ChangesFile: layer} {
		pipe, err := copying.pipeTo(to)
		if err != nil {
			return files, err
		}
		files = append(files, pipe)
	}
	for _, id := range request.Layers {
		file, err := r.Open(id)
		if err != nil {
			return files, err
		}
		files = append(files, file)
	}
	// A command that opens /dev/stdout is another user than the pipe's owner.
	return files, files[OutputFile].Chmod(0o666)
}

func runChild(ctx context.Context, ids userns.Mapping, request Request, files []*os.File) error {
	var log bytes.Buffer
	cmd := command(ids, request.Step)
	cmd.Stderr = &log
	link, err := reexec.Start(cmd, files...)
	if err != nil {
		return userns.ExplainRefusalTo("RUN", err)
	}
	// When the link closes, the child kills the command and removes its files.
	defer context.AfterFunc(ctx, link.Close)()
	status, err := exchange(link, ids, cmd.Process.Pid, request)
	link.Close()
	ended := cmd.Wait()
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case errors.Is(err, reexec.ErrGone):
		return fmt.Errorf("the process that runs the command has died (%w)\n%s", ended, strings.TrimSpace(log.String()))
	case err != nil:
		return err
	case status != 0:
		return &ExitError{Code: status}
	}
	return nil
}

func exchange(link *reexec.Link, ids userns.Mapping, pid int, request Request) (status int, err error) {
	if err := ids.Complete(pid); err != nil {
		return 0, err
	}
	if err := link.Send(request); err != nil {
		return 0, err
	}
	err = link.Receive(&status)
	return status, err
}

func command(ids userns.Mapping, step Step) *exec.Cmd {
	cmd := reexec.Command(reexec.Self, reexec.Builder)
	cmd.Stdout, cmd.Stderr = nil, nil
	cmd.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags: unix.CLONE_NEWUSER | unix.CLONE_NEWNS | unix.CLONE_NEWPID | unix.CLONE_NEWUTS | unix.CLONE_NEWIPC,
		// The child's ids may be mapped only after its exec, which would drop all but ambient capabilities.
		AmbientCaps: allCapabilities(),
		// The terminal's Ctrl-C would kill the child before it had removed its files.
		Setsid: true,
	}
	if step.NoNetwork {
		cmd.SysProcAttr.Cloneflags |= unix.CLONE_NEWNET
	}
	ids.Prepare(cmd.SysProcAttr)
	return cmd
}

// allCapabilities lists those that the kernel knows.
func allCapabilities() []uintptr {
	var all []uintptr
	for capability := uintptr(0); unix.Prctl(unix.PR_CAPBSET_READ, capability, 0, 0, 0) == nil; capability++ {
		all = append(all, capability)
	}
	return all
}

// allLayers lists once each layer that the step needs.
func (s Step) allLayers() []v1.Hash {
	all := slices.Clone(s.Layers)
	for _, mount := range s.Mounts {
		all = append(all, mount.Layers...)
	}
	slices.SortFunc(all, func(a, b v1.Hash) int { return strings.Compare(a.Hex, b.Hex) })
	return slices.Compact(all)
}

func proxyVariables() []string {
	var variables []string
	for _, lower := range []string{"http_proxy", "https_proxy", "ftp_proxy", "all_proxy", "no_proxy"} {
		for _, name := range []string{lower, strings.ToUpper(lower)} {
			if value := os.Getenv(name); value != "" {
				variables = append(variables, name+"="+value)
			}
		}
	}
	return variables
}
