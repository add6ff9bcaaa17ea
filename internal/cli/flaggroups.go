package cli

import (
	"fmt"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// helpWidth is the column at which the help wraps a flag's description.
const helpWidth = 120

// FlagGroup is a heading of the help, and the names of the flags beneath it.
type FlagGroup struct {
	Title string
	Flags []string
}

// TestFlagGroups returns the groups in which the help and the manual list the flags of `seatrial test`.
func TestFlagGroups() []FlagGroup {
	return []FlagGroup{
		{"Choosing tests", []string{
			"run", "suite", "selector", "include-test-regex", "exclude-test-regex", "test-dir", "rerun-failed",
			"shard-count", "shard-index", "shard-times", "list",
		}},
		{"Running", []string{"watch", "watch-ignore", "parallel", "clusters", "repeat-count", "fail-fast", "pause-on-failure"}},
		{"Cluster", []string{"provider", "kubernetes", "kubeconfig", "context", "kind-image", "registry"}},
		{"Project", []string{"profile", "var", "var-file", "stub-images", "force-conflicts"}},
		{"Checks", []string{
			"cover", "cover-merge", "cover-diff", "cover-min", "check-rbac", "check-resync", "fail-on-restart", "no-record",
		}},
		{"Output", []string{"artifacts", "verbose", "quiet", "no-color", "report-format", "report-path", "report-name"}},
		{"Chainsaw's configuration and values", []string{
			"config", "values", "set", "set-string", "namespace", "cluster", "test-file", "full-name", "template", "default-compiler",
		}},
		{"Clean-up", []string{
			"skip-delete", "cleanup-delay", "deletion-propagation-policy", "force-termination-grace-period", "fast-namespace-deletion",
		}},
		{"Timeouts", []string{"apply-timeout", "assert-timeout", "error-timeout", "delete-timeout", "exec-timeout", "cleanup-timeout"}},
	}
}

// groupedUsage returns a usage function that prints a command's examples, and then its flags by group.
func groupedUsage(groups []FlagGroup) func(*cobra.Command) error {
	return func(command *cobra.Command) error {
		text := fmt.Sprintf("Usage:\n  %s\n\nExamples:\n%s\n", command.UseLine(), command.Example)
		for _, group := range groups {
			flags := pflag.NewFlagSet(group.Title, pflag.ContinueOnError)
			flags.SortFlags = false
			for _, name := range group.Flags {
				flags.AddFlag(command.Flags().Lookup(name))
			}
			text += fmt.Sprintf("\n%s:\n%s", group.Title, flags.FlagUsagesWrapped(helpWidth))
		}
		_, err := fmt.Fprint(command.OutOrStderr(), text)
		return err
	}
}
