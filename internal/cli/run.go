package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"os/exec"

	"github.com/spf13/cobra"

	"github.com/seatrial/seatrial/internal/process"
)

// As in a shell.
const (
	exitCannotRun = 126
	exitNotFound  = 127
)

func (a *app) runCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "run [DIR] -- COMMAND [ARG...]",
		Short: "Run a command with KUBECONFIG set and kubectl on its PATH",
		Long: `Runs a command in the current folder, against DIR's environment if it is up and
else against a throwaway one. Exits with the command's status.`,
		Args: func(command *cobra.Command, args []string) error {
			if dash := command.ArgsLenAtDash(); dash < 0 || dash > 1 || dash == len(args) {
				return errors.New("put the command after --, as in: seatrial run -- kubectl get pods")
			}
			return nil
		},
		RunE: func(command *cobra.Command, args []string) error {
			runner, err := a.runner()
			if err != nil {
				return err
			}
			dash := command.ArgsLenAtDash()
			return runner.Within(command.Context(), folder(args[:dash]), func(variables []string) error {
				status, err := process.Foreground(command.Context(), process.Command(variables, args[dash], args[dash+1:]...))
				if err != nil {
					a.report.Error(fmt.Errorf("cannot run the command: %w", err))
					status = exitCannotRun
				}
				if errors.Is(err, exec.ErrNotFound) || errors.Is(err, fs.ErrNotExist) {
					status = exitNotFound
				}
				if command.Context().Err() != nil && status != exitPassed {
					status = exitInterrupted
				}
				return exitStatus(status)
			})
		},
	}
}
