package cli

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/pflag"

	"github.com/seatrial/seatrial/internal/environment"
	"github.com/seatrial/seatrial/internal/project/config"
	"github.com/seatrial/seatrial/internal/project/input"
	"github.com/seatrial/seatrial/internal/shim"
	"github.com/seatrial/seatrial/internal/shim/docker"
	"github.com/seatrial/seatrial/internal/shim/kind"
	"github.com/seatrial/seatrial/internal/shim/owner"
)

// shimPrograms has the shims by the name that this binary is called by.
var shimPrograms = map[string]shim.Program{
	config.KindShim:   kind.Run,
	config.DockerShim: docker.Run,
}

// addShims reads the value of --shims.
func addShims(names *[]string) func(string) error {
	return func(list string) error {
		for name := range strings.SplitSeq(list, ",") {
			if err := config.CheckShim(input.Position{}, name); err != nil {
				return err
			}
			*names = append(*names, name)
		}
		return nil
	}
}

// withShims calls run with the variables that lead to the shims, if any are named.
func withShims(names []string, run func(ctx context.Context, environ []string) error) environment.UseFunc {
	return func(ctx context.Context, e *environment.Environment, environ []string) error {
		if len(names) == 0 {
			return run(ctx, environ)
		}
		shims, err := owner.Start(ctx, e, owner.Command{Shims: names, Environ: environ, Dir: ".", Options: e.State().Options})
		if err != nil {
			return err
		}
		defer shims.Close()
		return run(ctx, shims.Environ)
	}
}

// IsShim reports whether this binary is a shim when it is called as program.
func IsShim(program string) bool { return shimPrograms[filepath.Base(program)] != nil }

// Shim runs the shim that this process was called as, and returns its exit status.
func Shim() int {
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	context.AfterFunc(ctx, stop)
	silenceLibraries()
	// Kubernetes' packages register flags there, which cobra would offer as the shim's.
	pflag.CommandLine = pflag.NewFlagSet("", pflag.ContinueOnError)

	name, args := filepath.Base(os.Args[0]), os.Args[1:]
	session, err := shim.Find(os.Args[0], os.Getenv("PATH"))
	if err != nil {
		fmt.Fprintln(os.Stderr, "error:", err)
		return exitFailed
	}
	if name == config.DockerShim && slices.ContainsFunc(args, isKindsLabel) {
		fmt.Fprintf(os.Stderr, "error: seatrial's docker runs no containers, so `docker %s` cannot serve a real kind; "+
			"use `--shims kind,docker`, and have the script or Makefile call the `kind` that is first on the PATH\n", args[0])
		return exitFailed
	}
	return shimPrograms[name](ctx, session, shim.Streams{In: os.Stdin, Out: os.Stdout, Err: os.Stderr}, args)
}

// isKindsLabel recognises the label by which kind looks for its nodes, before it does anything else.
func isKindsLabel(arg string) bool { return strings.Contains(arg, "label=io.x-k8s.kind.") }
