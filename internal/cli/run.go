package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/seatrial/seatrial/internal/environment"
	"github.com/seatrial/seatrial/internal/sys/process"
)

// The statuses of a command that cannot be started, as in a shell.
const (
	exitCannotRun = 126
	exitNotFound  = 127
)

func (a *app) runCommand() *cobra.Command {
	var access environment.Access
	var shims []string
	var insteadOf insteadOfFlags
	command := &cobra.Command{
		Use:   "run [DIR] [--as USER] [--shims kind,docker] [--instead-of NAME] -- COMMAND [ARG...]",
		Short: "Run a command with KUBECONFIG set and kubectl on its PATH",
		Long: `Runs a command in the current folder, against DIR's environment if it is up and
else against a throwaway one. Exits with the command's status.

With --instead-of, the command takes the place of a Deployment until it ends. It has the
pod's service account, variables and certificates, and gets the connections to its ports.`,
		Example: `  seatrial run -- kubectl get pods
  seatrial run --instead-of operator -- go run ./cmd`,
		Args: func(command *cobra.Command, args []string) error {
			if dash := command.ArgsLenAtDash(); dash < 0 || dash > 1 || dash == len(args) {
				example := "-- kubectl get pods"
				if command.Flags().Changed("instead-of") {
					example = "--instead-of operator -- go run ./cmd"
				}
				return errors.New("put the command after --, as in: seatrial run " + example)
			}
			return insteadOf.check()
		},
		RunE: func(command *cobra.Command, args []string) error {
			manager, err := a.manager()
			if err != nil {
				return err
			}
			dash := command.ArgsLenAtDash()
			if insteadOf.name != "" {
				return a.runInsteadOf(command, manager, folder(args[:dash]), insteadOf, args[dash:])
			}
			run := withShims(shims, func(ctx context.Context, environ []string) error {
				status := a.foreground(ctx, environ, args[dash:])
				if command.Context().Err() != nil && status != exitPassed {
					status = exitInterrupted
				}
				return exitStatus(status)
			})
			return manager.Use(command.Context(), folder(args[:dash]), access, run)
		},
	}
	command.Flags().Func("shims", "put seatrial's own `PROGRAMS` first on the PATH: kind, docker or both", addShims(&shims))
	insteadOf.register(withAs(&access.As, command))
	return command
}

// foreground runs a command on this process's terminal, and returns its status as a shell would.
func (a *app) foreground(ctx context.Context, environ, args []string) int {
	status, err := process.Foreground(ctx, process.Command(environ, args[0], args[1:]...))
	if err == nil {
		return status
	}
	a.report.Error(fmt.Errorf("cannot run the command: %w", err))
	if errors.Is(err, exec.ErrNotFound) || errors.Is(err, fs.ErrNotExist) {
		return exitNotFound
	}
	return exitCannotRun
}

// withAs adds --as. It refuses an empty name, as from an unset variable, which would mean the administrator.
func withAs(user *string, command *cobra.Command) *cobra.Command {
	command.Flags().Func("as", "act as the `USER` of seatrial.yaml, in place of the administrator", func(name string) error {
		if name == "" {
			return errors.New("name a user")
		}
		*user = name
		return nil
	})
	return command
}

func (a *app) holdCommand() *cobra.Command {
	access := environment.Access{Update: true}
	return withAs(&access.As, a.onFolder(&cobra.Command{
		Use:   "hold [DIR]",
		Short: "Keep an environment for a test library, until standard input ends",
		Long: `Updates DIR's environment if it is up, and else starts a throwaway one. Prints the
variables that "run" would set, as one line of JSON, and then waits for the end
of standard input. The Python and Go libraries are built on this.`,
	}, func(ctx context.Context, manager environment.Manager, dir string) error {
		return manager.Within(ctx, dir, access, func(ctx context.Context, variables []string) error {
			ctx, release := context.WithCancel(ctx)
			defer release()
			line, _ := json.Marshal(changesTo(os.Environ(), variables))
			if err := a.report.Verbatim(append(line, '\n')); err != nil {
				return err
			}
			go func() {
				_, _ = io.Copy(io.Discard, os.Stdin)
				release()
			}()
			<-ctx.Done()
			return nil
		})
	}))
}

// changesTo returns the variables of after that differ from before, and always seatrial's own and KUBECONFIG.
func changesTo(before, after []string) map[string]string {
	changes := map[string]string{}
	for _, entry := range dedupEnv(after) {
		name, value, _ := strings.Cut(entry, "=")
		if !slices.Contains(before, entry) || name == "KUBECONFIG" || strings.HasPrefix(name, "SEATRIAL_") {
			changes[name] = value
		}
	}
	return changes
}
