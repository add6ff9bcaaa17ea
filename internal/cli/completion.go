package cli

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/seatrial/seatrial/internal/environment"
	"github.com/seatrial/seatrial/internal/project/config"
	"github.com/seatrial/seatrial/internal/suite/chainsaw/spec"
	"github.com/seatrial/seatrial/internal/version"
)

// withCompletions adds shell completion to a command that takes [DIR]. Call it after all flags are added.
func (a *app) withCompletions(command *cobra.Command) *cobra.Command {
	if command.ValidArgsFunction == nil {
		command.ValidArgsFunction = completeFolder
	}
	fixed := func(values []string) cobra.CompletionFunc {
		return func(_ *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
			return startingWith(typed, values), cobra.ShellCompDirectiveNoFileComp
		}
	}
	ofProject := func(pick func(environment.Names) []string) cobra.CompletionFunc {
		return func(command *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
			return fixed(pick(a.names(folder(args))))(command, args, typed)
		}
	}
	values := map[string]cobra.CompletionFunc{
		"provider":                    fixed(config.Providers),
		"kubernetes":                  fixed(version.EmbeddedMinors()),
		"shims":                       fixed(append(slices.Clone(config.Shims), strings.Join(config.Shims, ","))),
		"profile":                     ofProject(func(names environment.Names) []string { return names.Profiles }),
		"suite":                       ofProject(func(names environment.Names) []string { return names.Suites }),
		"as":                          ofProject(func(names environment.Names) []string { return names.Users }),
		"deletion-propagation-policy": fixed(spec.Propagations),
		"default-compiler":            fixed(spec.Compilers),
		"report-format":               fixed(spec.ReportFormats),
	}
	command.Flags().VisitAll(func(flag *pflag.Flag) {
		// The calls below fail only for a flag that is missing or already has a completion.
		placeholder, _ := pflag.UnquoteUsage(flag)
		switch {
		case values[flag.Name] != nil:
			_ = command.RegisterFlagCompletionFunc(flag.Name, values[flag.Name])
		case placeholder == "FOLDER":
			_ = command.MarkFlagDirname(flag.Name)
		case placeholder != "FILE" && flag.NoOptDefVal == "":
			_ = command.RegisterFlagCompletionFunc(flag.Name, cobra.NoFileCompletions)
		}
	})
	return command
}

func completeFolder(command *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
	switch {
	case strings.Contains(command.Use, " -- ") && (len(args) > 0 || slices.Contains(os.Args, "--")):
		// cobra has parsed a dash of its own by now, so it cannot say whether the user typed one.
		return nil, cobra.ShellCompDirectiveDefault
	case len(args) == 0:
		return nil, cobra.ShellCompDirectiveFilterDirs
	}
	return nil, cobra.ShellCompDirectiveNoFileComp
}

// completeLogs offers folders where no component fits, since a shell cannot be asked for both.
func (a *app) completeLogs(_ *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
	if len(args) > 1 {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	components := startingWith(typed, a.names(folder(args)).Logs)
	if len(components)+len(args) == 0 {
		return nil, cobra.ShellCompDirectiveFilterDirs
	}
	return components, cobra.ShellCompDirectiveNoFileComp
}

// names returns a project's names for completion. It ignores errors in the flags, since the line is only half typed.
func (a *app) names(dir string) environment.Names {
	// A shell passes the word as it was typed.
	if rest, atHome := strings.CutPrefix(dir, "~/"); atHome {
		dir = filepath.Join(os.Getenv("HOME"), rest)
	}
	manager, _ := a.manager()
	return manager.Names(dir)
}

func startingWith(typed string, values []string) []string {
	return slices.DeleteFunc(slices.Clone(values), func(value string) bool { return !strings.HasPrefix(value, typed) })
}

// refuseUnknownShells keeps cobra from printing its help, which a shell would then run.
func refuseUnknownShells(root *cobra.Command) {
	root.InitDefaultCompletionCmd()
	completion, _, _ := root.Find([]string{"completion"})
	completion.Args = func(*cobra.Command, []string) error { return errors.New("name a shell: bash, zsh, fish or powershell") }
	completion.Run = func(*cobra.Command, []string) {}
}
