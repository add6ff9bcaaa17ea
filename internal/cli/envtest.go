package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/envtest"
	"github.com/seatrial/seatrial/internal/state"
	"github.com/seatrial/seatrial/internal/version"
)

func (a *app) envtestCommand() *cobra.Command {
	var settings envtest.Settings
	var printPath bool
	command := &cobra.Command{
		Use:   "envtest [--kubernetes VERSION] [--controllers NAMES] -- COMMAND [ARG...]",
		Short: "Run a command whose envtest suites start seatrial's API server",
		Long: `Runs a command, such as "make test", in which controller-runtime's envtest finds
this binary as its etcd, kube-apiserver and kubectl. Exits with the command's
status. It needs no seatrial.yaml, and downloads nothing.`,
		Args: func(command *cobra.Command, args []string) error {
			switch {
			case printPath && len(args) > 0:
				return errors.New("--print-path takes no command")
			case !printPath && (command.ArgsLenAtDash() != 0 || len(args) == 0):
				return errors.New("put the command after --, as in: seatrial envtest -- make test")
			}
			return nil
		},
		RunE: func(command *cobra.Command, args []string) error { return a.envtest(command.Context(), settings, args) },
	}
	flags := command.Flags()
	flags.BoolVar(&printPath, "print-path", false, "run nothing, and print a folder to use as KUBEBUILDER_ASSETS")
	flags.Func("kubernetes", "emulate this `VERSION` of Kubernetes, such as 1.35", func(wanted string) (err error) {
		settings.Kubernetes, err = version.Embedded(wanted)
		if errors.Is(err, version.ErrTooOld) {
			return fmt.Errorf("%w; for an older one, use the binaries of setup-envtest", err)
		}
		return err
	})
	flags.Func("controllers", "also run the controllers with these `NAMES`, such as gc,namespace", func(list string) error {
		names := strings.FieldsFunc(list, func(r rune) bool { return r == ',' || r == ' ' })
		settings.Controllers = append(settings.Controllers, names...)
		return nil
	})
	versions := cobra.FixedCompletions(version.EmbeddedMinors(), cobra.ShellCompDirectiveNoFileComp)
	_ = command.RegisterFlagCompletionFunc("kubernetes", versions)
	_ = command.RegisterFlagCompletionFunc("controllers", cobra.NoFileCompletions)
	return command
}

// envtest prints the path if there is no command.
func (a *app) envtest(ctx context.Context, settings envtest.Settings, command []string) error {
	home, err := state.FindHome()
	if err != nil {
		return err
	}
	if err := state.MakeDir(home.Cache); err != nil {
		return err
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	assets, err := envtest.Prepare(ctx, home.Cache, self, settings)
	if err != nil {
		return err
	}
	if len(command) == 0 {
		return a.report.Verbatim([]byte(assets + "\n"))
	}
	run, err := envtest.BeginRun(home.Cache)
	if err != nil {
		return err
	}
	variables := slices.Concat(os.Environ(), assets.Variables(), []string{run.Variable()})
	status := a.foreground(ctx, variables, command)
	summary := run.End()
	if ctx.Err() != nil && status != exitPassed {
		return exitStatus(exitInterrupted)
	}
	a.explainServers(summary, status)
	return exitStatus(status)
}

// explainServers says what envtest does not: it discards the servers' output.
func (a *app) explainServers(summary envtest.Summary, status int) {
	for _, failure := range summary.Failures {
		a.report.Emit(event.Warning{Text: "kube-apiserver failed: " + failure})
	}
	switch {
	case summary.APIServerStarted:
	case summary.EtcdStarted && status != exitPassed:
		a.report.Emit(event.Warning{
			Text: "etcd was started, but no API server; set KUBEBUILDER_ATTACH_CONTROL_PLANE_OUTPUT=true to see whether etcd failed",
		})
	case status == exitPassed:
		a.report.Emit(event.Note{
			Text: "no test started seatrial's API server: the results were cached, or the suites name or download their own binaries",
		})
	}
}
