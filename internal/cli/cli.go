// Package cli defines seatrial's commands and flags, and turns their errors into exit statuses.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	_ "github.com/seatrial/seatrial/internal/cluster/providers" // registers them
	"github.com/seatrial/seatrial/internal/environment"
	"github.com/seatrial/seatrial/internal/report"
	"github.com/seatrial/seatrial/internal/state"
	"github.com/seatrial/seatrial/internal/version"
)

// The exit statuses.
const (
	exitPassed      = 0
	exitFailed      = 1
	exitBadInput    = 2
	exitSetUp       = 3
	exitInterrupted = 130
)

// exitStatus is the error of a command that has printed its outcome already.
type exitStatus int

func (s exitStatus) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

// outliveClosedOutput lets a command finish its work when nobody reads its output any more,
// as after `| head`. To ignore the signal would pass that on to users' commands.
func outliveClosedOutput() { signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE) }

// untilInterrupted is for a command that normally ends with Ctrl-C, which then prints no error.
func untilInterrupted(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return exitStatus(exitInterrupted)
	}
	return err
}

// app is what the commands share.
type app struct {
	report *report.Terminal
	// parsed is set once the command line has been understood.
	parsed  bool
	project projectFlags
}

// Main runs the command line and returns the exit status.
func Main(args []string) int {
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	// A second signal kills us. The cluster and users' commands then end by themselves.
	context.AfterFunc(ctx, stop)
	silenceLibraries()
	// The heap starts small, so the default would collect many times a second.
	debug.SetGCPercent(200)

	return execute(ctx, args, os.Stdout, os.Stderr)
}

func execute(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	a := &app{report: report.NewTerminal(stdout, stderr)}
	root := a.rootCommand(stdout, stderr)
	root.SetArgs(args)
	command, err := root.ExecuteContextC(ctx)
	if err == nil {
		return exitPassed
	}
	if status, isStatus := errors.AsType[exitStatus](err); isStatus {
		return int(status)
	}
	if ctx.Err() != nil {
		a.report.Error(errors.New("interrupted"))
		return exitInterrupted
	}
	if !a.parsed {
		a.report.Error(fmt.Errorf("%w\nsee `%s --help`", err, command.CommandPath()))
		return exitBadInput
	}
	a.report.Error(err)
	if isBadInput(err) {
		return exitBadInput
	}
	return exitSetUp
}

// Commands returns the tree of commands and flags, to be described and not run.
func Commands() *cobra.Command { return new(app).rootCommand(os.Stdout, os.Stderr) }

func (a *app) rootCommand(stdout, stderr io.Writer) *cobra.Command {
	// Kubernetes' packages register flags there, which cobra would offer as ours.
	pflag.CommandLine = pflag.NewFlagSet("", pflag.ContinueOnError)
	root := &cobra.Command{
		Use:   "seatrial",
		Short: "Take a Kubernetes operator from source to a tested, running system",
		Long: `seatrial starts a real cluster, builds the images, installs the components and
runs the tests that a folder's seatrial.yaml describes. DIR is that folder, by
default the current one.

Exit status: 0 passed, 1 a test or check failed or there is a finding, 2 bad input
or usage, 3 the environment could not be set up, 130 interrupted.`,
		Version:       version.Seatrial(),
		SilenceErrors: true,
		SilenceUsage:  true,
		// Cobra checks the flags' combination only after this hook.
		PersistentPreRunE: func(command *cobra.Command, _ []string) error {
			err := command.ValidateFlagGroups()
			a.parsed = err == nil
			return err
		},
	}
	root.SetOut(stdout)
	root.SetErr(stderr)
	for _, group := range []struct {
		title    string
		commands []*cobra.Command
	}{
		{"Environments:", append(a.environmentCommands(), a.envtestCommand())},
		{"The project:", append(a.projectCommands(), a.schemaCommand())},
		{"This machine:", a.machineCommands()},
	} {
		root.AddGroup(&cobra.Group{ID: group.title, Title: group.title})
		for _, command := range group.commands {
			command.GroupID = group.title
			root.AddCommand(command)
		}
	}
	refuseUnknownShells(root)
	return root
}

// folderFunc is the body of a command that takes [DIR].
type folderFunc func(ctx context.Context, manager environment.Manager, dir string) error

// onFolder makes a command that takes [DIR].
func (a *app) onFolder(command *cobra.Command, run folderFunc) *cobra.Command {
	command.Args = cobra.MaximumNArgs(1)
	command.RunE = func(command *cobra.Command, args []string) error {
		manager, err := a.manager()
		if err != nil {
			return err
		}
		return run(command.Context(), manager, folder(args))
	}
	return command
}

func (a *app) manager() (environment.Manager, error) {
	home, err := state.FindHome()
	if err != nil {
		return environment.Manager{}, err
	}
	options, err := a.project.options()
	return environment.Manager{Home: home, Emit: a.report.Emit, Options: options, ForceConflicts: a.project.forceConflicts}, err
}

func folder(args []string) string {
	if len(args) == 0 {
		return "."
	}
	return args[0]
}

// showHelp is the body of a command that only has subcommands.
func showHelp(command *cobra.Command, _ []string) error { return command.Help() }
