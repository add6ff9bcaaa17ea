package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/seatrial/seatrial/internal/environment"
	"github.com/seatrial/seatrial/internal/operator/debug"
	"github.com/seatrial/seatrial/internal/operator/host"
	"github.com/seatrial/seatrial/internal/project"
	"github.com/seatrial/seatrial/internal/report"
)

func (a *app) debugCommand() *cobra.Command {
	var flags insteadOfFlags
	var session debug.Session
	command := &cobra.Command{
		Use:   "debug [DIR] NAME",
		Short: "Serve a Deployment's Go program to a debugger, until Ctrl-C",
		Long: `Builds the Go program of the Deployment NAME without optimisation, and runs it under Delve in
the pod's place. NAME is NAMESPACE/NAME, or a component that has one Deployment.`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) == 0 || len(args) > 2 {
				return errors.New("name a Deployment or a component, as in: seatrial debug operator")
			}
			return nil
		},
		RunE: func(command *cobra.Command, args []string) error {
			manager, err := a.manager()
			if err != nil {
				return err
			}
			if err := session.Prepare(command.Context()); err != nil {
				return err
			}
			last := len(args) - 1
			status, err := manager.InsteadOf(command.Context(), folder(args[:last]), environment.Replacement{
				Name: args[last], Flag: "debug", Stdout: command.OutOrStdout(), Stderr: command.ErrOrStderr(),
				Complete: func(ctx context.Context, p *project.Project, c *host.Command) error {
					c.Ports = flags.ports
					if err := session.Build(ctx, p.Config, manager.Home.Cache, manager.Emit, c); err != nil {
						return err
					}
					return a.report.Verbatim([]byte(report.DebuggerSettings(session.Port)))
				},
			})
			if err != nil {
				return untilInterrupted(command.Context(), err)
			}
			return exitStatus(status)
		},
	}
	command.Flags().Func("port", "serve Delve on this `PORT` of 127.0.0.1 (default 2345, or a free one if that is in use)",
		setPort(&session.Port))
	command.Flags().BoolVar(&session.Dependencies, "with-dependencies", false,
		"build the dependencies without optimisation too, which takes minutes the first time")
	command.Flags().BoolVar(&session.Wait, "wait", false, "start the program only once a debugger tells it to continue")
	flags.registerPorts(command.Flags())
	return command
}
