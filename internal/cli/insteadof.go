package cli

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/seatrial/seatrial/internal/environment"
	"github.com/seatrial/seatrial/internal/operator/host"
	"github.com/seatrial/seatrial/internal/project"
	"github.com/seatrial/seatrial/internal/sys/process"
)

// insteadOfFlags are those of `seatrial run --instead-of`.
type insteadOfFlags struct {
	name     string
	withArgs bool
	ports    map[int]int
}

func (f *insteadOfFlags) register(command *cobra.Command) {
	flags := command.Flags()
	const usage = "take the place of the Deployment `NAME`: NAMESPACE/NAME, or a component that has one"
	flags.Func("instead-of", usage, func(name string) error {
		if f.name = name; name == "" {
			return errors.New("name a Deployment or a component")
		}
		return nil
	})
	flags.BoolVar(&f.withArgs, "with-args", false, "with --instead-of, add the container's arguments to the command's")
	f.registerPorts(flags)
	command.MarkFlagsMutuallyExclusive("instead-of", "as")
	command.MarkFlagsMutuallyExclusive("instead-of", "shims")
}

func (f *insteadOfFlags) registerPorts(flags *pflag.FlagSet) {
	f.ports = map[int]int{}
	flags.Func("map-port", "lead a port of the pod to another of this machine, as `POD=LOCAL`; may be repeated", func(text string) error {
		var pod, local int
		first, second, _ := strings.Cut(text, "=")
		if setPort(&pod)(first) != nil || setPort(&local)(second) != nil {
			return errors.New("write two ports, as in 9443=19443")
		}
		f.ports[pod] = local
		return nil
	})
}

func (f *insteadOfFlags) check() error {
	if f.name == "" && (f.withArgs || len(f.ports) > 0) {
		return errors.New("--with-args and --map-port need --instead-of")
	}
	return nil
}

func (a *app) runInsteadOf(command *cobra.Command, manager environment.Manager, dir string, flags insteadOfFlags, args []string) error {
	status, err := manager.InsteadOf(command.Context(), dir, environment.Replacement{
		Name: flags.name, Flag: "--instead-of", Stdout: command.OutOrStdout(), Stderr: command.ErrOrStderr(),
		Complete: func(_ context.Context, _ *project.Project, c *host.Command) error {
			c.Args, c.AddArgs, c.Ports = args, flags.withArgs, flags.ports
			return process.Command(c.Env, args[0]).Err
		},
	})
	if errors.Is(err, exec.ErrNotFound) {
		a.report.Error(fmt.Errorf("cannot run the command: %w", err))
		return exitStatus(exitNotFound)
	}
	if err != nil {
		return untilInterrupted(command.Context(), err)
	}
	return exitStatus(status)
}
