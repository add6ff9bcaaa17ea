package cli

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/seatrial/seatrial/internal/environment"
	"github.com/seatrial/seatrial/internal/operator/logs"
)

func (a *app) logsCommand() *cobra.Command {
	options := logs.Options{Tail: -1}
	command := &cobra.Command{
		Use:   "logs [DIR] [COMPONENT]",
		Short: "Print or follow the logs of a component, or of all",
		Long: `Prints the logs of a component's pods on the folder's environment, which must be
up, or with no COMPONENT those of all components' pods. The name "cluster" gives
the cluster's own log. Secrets' values are masked, and a pod that cannot start
says why.

A single argument is a COMPONENT if the current folder has one of that name; write
./NAME for a folder.`,
		Example: `  seatrial logs operator -f
  seatrial logs operator --previous
  seatrial logs examples/peerpods cluster --since 1m`,
		Args: func(command *cobra.Command, args []string) error {
			if options.Follow && options.Previous {
				return errors.New("--previous reads containers that have ended, so there is nothing to --follow")
			}
			return cobra.MaximumNArgs(2)(command, args)
		},
		ValidArgsFunction: a.completeLogs,
		RunE: func(command *cobra.Command, args []string) error {
			manager, err := a.manager()
			if err != nil {
				return err
			}
			dir, component := folder(args), ""
			if len(args) == 2 {
				component = args[1]
			} else if len(args) == 1 && isComponent(manager, args[0]) {
				dir, component = ".", args[0]
			}
			ctx := command.Context()
			return untilInterrupted(ctx, manager.Logs(ctx, dir, component, options))
		},
	}
	flags := command.Flags()
	flags.BoolVarP(&options.Follow, "follow", "f", false, "go on, through restarts and new pods, until Ctrl-C or the environment goes down")
	flags.BoolVarP(&options.Previous, "previous", "p", false, "print what each container wrote before its last restart")
	flags.Func("tail", "start with the last `N` lines of each log (default all)", setCount(&options.Tail, -1))
	flags.Func("since", "leave out the lines that are older than `TIME`, such as 30s or 5m", func(text string) (err error) {
		options.Since, err = parseDuration(text, time.Nanosecond)
		return err
	})
	return command
}

// isComponent reports whether a single argument names a component. In a project's folder,
// a word that is neither a component nor a folder counts as a misspelt component.
func isComponent(manager environment.Manager, word string) bool {
	known := manager.Names(".").Logs
	info, err := os.Stat(word)
	isFolder := err == nil && info.IsDir() || strings.ContainsRune(word, filepath.Separator)
	return slices.Contains(known, word) || len(known) > 0 && !isFolder
}
