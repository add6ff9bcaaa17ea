// Package debug makes the command that runs a Deployment's Go program under Delve. It runs on this
// machine, so the paths in the program are those that the user's editor has.
package debug

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/image"
	"github.com/seatrial/seatrial/internal/operator/host"
	"github.com/seatrial/seatrial/internal/portforward"
	"github.com/seatrial/seatrial/internal/project/config"
	"github.com/seatrial/seatrial/internal/project/input"
)

// defaultPort is the one that editors suggest.
const defaultPort = 2345

// Session is one use of the debugger.
type Session struct {
	// Port is zero for the default, until Prepare has chosen one.
	Port int
	// Wait holds the program before its first instruction.
	Wait bool
	// Dependencies builds those without optimisation too.
	Dependencies bool

	delve string
}

// Prepare finds Delve and a port, before anything is built or started.
func (s *Session) Prepare(ctx context.Context) error {
	if s.delve = findDelve(ctx); s.delve == "" {
		return input.Errorf(input.Position{},
			"debug needs Delve, and dlv is not on the PATH; install it with `go install github.com/go-delve/delve/cmd/dlv@latest`")
	}
	listener, err := portforward.Listen(cmp.Or(s.Port, defaultPort))
	if err != nil && s.Port == 0 {
		listener, err = portforward.Listen(0)
	}
	if err != nil {
		return input.Errorf(input.Position{}, "Delve cannot serve on port %d: %v; free it, or choose another with --port",
			s.Port, input.Cause(err))
	}
	s.Port = listener.Addr().(*net.TCPAddr).Port
	return listener.Close()
}

// findDelve also looks where `go install` puts it, which is often not on the PATH.
func findDelve(ctx context.Context) string {
	if found, err := exec.LookPath("dlv"); err == nil {
		return found
	}
	output, _ := exec.CommandContext(ctx, "go", "env", "GOBIN", "GOPATH").Output()
	bin, goPath, _ := strings.Cut(strings.TrimSuffix(string(output), "\n"), "\n")
	first, _, _ := strings.Cut(goPath, string(filepath.ListSeparator))
	found, _ := exec.LookPath(filepath.Join(cmp.Or(bin, filepath.Join(first, "bin")), "dlv"))
	return found
}

// Build compiles the program of the command's Image, and completes the command.
func (s *Session) Build(ctx context.Context, project *config.Config, cache string, emit event.Sink, command *host.Command) error {
	spec, err := goImage(project, command)
	if err != nil {
		return err
	}
	var program string
	step := "build " + spec.Name + " for Delve"
	err = emit.Step(step, func() (string, error) {
		emit(event.StepWaiting{Name: step, For: "go build, without optimisation"})
		program, err = image.OpenStore(cache).BuildForDebugger(ctx, project.Dir, spec, s.Dependencies)
		return "", err
	})
	if err != nil {
		return err
	}
	// Delve refuses other users' connections to a port on loopback.
	command.Args = []string{s.delve, "exec", program, "--headless", "--accept-multiclient", fmt.Sprint("--listen=127.0.0.1:", s.Port)}
	if !s.Wait {
		command.Args = append(command.Args, "--continue")
	}
	command.Args = slices.Concat(command.Args, []string{"--"}, spec.Contents.Command[min(1, len(spec.Contents.Command)):])
	command.AddArgs, command.Debugger, command.Dir = true, true, project.Dir
	for name, value := range spec.Contents.Env {
		command.ImageEnv = append(command.ImageEnv, name+"="+value)
	}
	command.DefaultArgs, command.Files = spec.Contents.Cmd, imageFiles(spec)
	if len(command.Files) > 0 {
		command.Dir = cmp.Or(spec.Contents.WorkingDir, "/") // The program may name those files from there.
	}
	return nil
}

func goImage(project *config.Config, command *host.Command) (config.Image, error) {
	match, _ := project.ImageNames().Match(command.Image)
	i := slices.IndexFunc(project.Images, func(spec config.Image) bool { return spec.Name == match.Name && spec.Go != "" })
	if i < 0 {
		return config.Image{}, input.Errorf(input.Position{File: project.File},
			`%s runs %s, which is not built from "go"; give it such an entry under "images", or start your own debugger with `+
				"`seatrial run --instead-of`", command.Deployment, command.Image)
	}
	return project.Images[i], nil
}

func imageFiles(spec config.Image) []host.Mount {
	var mounts []host.Mount
	for _, file := range spec.Contents.Files {
		target := file.Path
		if info, err := os.Stat(file.Source.Name); err == nil && file.Into && !info.IsDir() {
			target = path.Join(target, filepath.Base(file.Source.Name))
		}
		if target != "/" {
			mounts = append(mounts, host.Mount{Source: file.Source.Name, Target: target})
		}
	}
	return mounts
}
