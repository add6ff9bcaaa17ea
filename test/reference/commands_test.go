package reference

import (
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/seatrial/seatrial/internal/cli"
)

// A set of commands gets a section once it has this many flags of its own.
const flagsForASection = 5

// sharedFlag is a flag, and the commands on which it means the same.
type sharedFlag struct {
	name, usage string
	commands    []string
}

func commandTables(root *cobra.Command) map[string]string {
	cobra.EnableCommandSorting = false
	root.InitDefaultCompletionCmd()
	var rows [][]string
	var flags []sharedFlag
	for _, command := range leaves(root) {
		name := strings.TrimPrefix(command.CommandPath(), root.Name()+" ")
		use := name + strings.TrimPrefix(command.Use, command.Name())
		if isCompletion(command) {
			use += " SHELL"
		}
		rows = append(rows, []string{code(use), command.Short})
		command.LocalFlags().VisitAll(func(flag *pflag.Flag) {
			if flag.Hidden || name == "test" {
				return
			}
			own := describe(flag)
			i := slices.IndexFunc(flags, func(other sharedFlag) bool { return other.name == own.name && other.usage == own.usage })
			if i < 0 {
				i = len(flags)
				flags = append(flags, own)
			}
			flags[i].commands = append(flags[i].commands, code(name))
		})
	}
	return map[string]string{"commands": table([]string{"command", "does"}, rows), "flags": testFlagSection(root) + flagSections(flags)}
}

// testFlagSection lists the flags of `test` in the groups of its help.
func testFlagSection(root *cobra.Command) string {
	test, _, _ := root.Find([]string{"test"})
	text := "### Flags of `test`\n\n"
	for _, group := range cli.TestFlagGroups() {
		var rows [][]string
		for _, name := range group.Flags {
			flag := describe(test.Flags().Lookup(name))
			rows = append(rows, []string{flag.name, flag.usage})
		}
		text += "#### " + group.Title + "\n\n" + table([]string{"flag", "does"}, rows) + "\n"
	}
	return text
}

// Cobra's own command has a subcommand for each shell; one row will do.
func isCompletion(command *cobra.Command) bool { return command.Name() == "completion" }

func leaves(parent *cobra.Command) []*cobra.Command {
	var all []*cobra.Command
	for _, command := range parent.Commands() {
		switch {
		case !command.IsAvailableCommand():
		case command.HasSubCommands() && !isCompletion(command):
			all = append(all, leaves(command)...)
		default:
			all = append(all, command)
		}
	}
	return all
}

// Markdown would take a pair of dollars for a formula.
var codeInUsage = regexp.MustCompile(`\$\w+|--[a-z-]+`)

func describe(flag *pflag.Flag) sharedFlag {
	value, usage := pflag.UnquoteUsage(flag)
	name := code(strings.TrimSpace("--" + flag.Name + " " + value))
	if flag.Shorthand != "" {
		name = code("-"+flag.Shorthand) + ", " + name
	}
	if !slices.Contains([]string{"", "false", "0", "0s", "[]"}, flag.DefValue) {
		usage += " (default " + flag.DefValue + ")"
	}
	return sharedFlag{name: name, usage: codeInUsage.ReplaceAllStringFunc(usage, code)}
}

func flagSections(flags []sharedFlag) string {
	var owners []string
	rows := map[string][][]string{}
	for _, flag := range flags {
		owner := strings.Join(flag.commands, ", ")
		if rows[owner] == nil {
			owners = append(owners, owner)
		}
		rows[owner] = append(rows[owner], []string{flag.name, flag.usage})
	}
	var text string
	var others [][]string
	for _, owner := range owners {
		if len(rows[owner]) >= flagsForASection {
			text += "### Flags of " + owner + "\n\n" + table([]string{"flag", "does"}, rows[owner]) + "\n"
			continue
		}
		for _, row := range rows[owner] {
			others = append(others, []string{row[0], owner, row[1]})
		}
	}
	return text + "### Other flags\n\n" + table([]string{"flag", "of", "does"}, others)
}
