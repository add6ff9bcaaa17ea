// Package kind stands in for kind, with embedded clusters. Run is the command line. It
// asks a Server, in the seatrial that started the user's command, to keep the clusters.
package kind

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	kindversion "sigs.k8s.io/kind/pkg/cmd/kind/version"

	"github.com/seatrial/seatrial/internal/shim"
	"github.com/seatrial/seatrial/internal/version"
)

const defaultName = "kind"

// call is one run of kind.
type call struct {
	session shim.Session
	shim.Streams
	quiet bool
	// name and kubeconfig are the flags, which several commands have.
	name, kubeconfig string
}

// Run is a shim.Program. As with kind, every failure has the status 1.
func Run(ctx context.Context, session shim.Session, streams shim.Streams, args []string) int {
	c := &call{session: session, Streams: streams}
	root := c.rootCommand()
	root.SetArgs(append([]string{}, args...)) // To cobra, nil means this process's arguments.
	if err := root.ExecuteContext(ctx); err != nil {
		_, _ = fmt.Fprintln(c.Err, "ERROR:", err)
		return 1
	}
	return 0
}

func (c *call) rootCommand() *cobra.Command {
	root := group("kind", "seatrial's stand-in for kind, whose clusters are embedded ones",
		group("build", "Name a node image", c.buildCommand()),
		group("create", "Create a cluster", c.createCommand()),
		group("delete", "Delete clusters", c.deleteClusterCommand(), c.deleteClustersCommand()),
		group("get", "Print clusters, nodes or a kubeconfig", c.getClustersCommand(), c.getNodesCommand(), c.getKubeconfigCommand()),
		group("export", "Save a kubeconfig or logs", c.exportKubeconfigCommand(), c.exportLogsCommand()),
		group("load", "Give images to the nodes", c.loadImageCommand(), c.loadArchiveCommand()),
		c.versionCommand())
	root.Version = kindversion.Version()
	root.SilenceErrors, root.SilenceUsage = true, true
	root.CompletionOptions.DisableDefaultCmd = true
	root.SetOut(c.Out)
	root.SetErr(c.Err)
	root.SetFlagErrorFunc(func(command *cobra.Command, err error) error {
		if args := command.Flags().Args(); command.HasSubCommands() && len(args) > 0 {
			return unsupportedCommand(command, args)
		}
		return fmt.Errorf("seatrial's `%s`: %w", command.CommandPath(), err)
	})
	root.PersistentFlags().BoolVarP(&c.quiet, "quiet", "q", false, "print no progress")
	root.PersistentFlags().Int32P("verbosity", "v", 0, "has no effect")
	return root
}

func group(name, short string, commands ...*cobra.Command) *cobra.Command {
	command := &cobra.Command{Use: name, Short: short, Args: cobra.ArbitraryArgs, RunE: func(command *cobra.Command, args []string) error {
		switch {
		case len(args) > 0:
			return unsupportedCommand(command, args)
		case command.HasParent():
			return fmt.Errorf("`%s` needs one of: %s", command.CommandPath(), subcommands(command))
		}
		return command.Help()
	}}
	command.AddCommand(commands...)
	return command
}

func unsupportedCommand(parent *cobra.Command, args []string) error {
	words := strings.Join(args[:min(len(args), 2)], " ")
	return fmt.Errorf("seatrial's kind does not support `%s %s`; `%[1]s` has: %[3]s", parent.CommandPath(), words, subcommands(parent))
}

func subcommands(parent *cobra.Command) string {
	var names []string
	for _, command := range parent.Commands() {
		if command.IsAvailableCommand() {
			names = append(names, command.Name())
		}
	}
	return strings.Join(names, ", ")
}

func (c *call) versionCommand() *cobra.Command {
	return &cobra.Command{Use: "version", Short: "Print the version", Args: cobra.NoArgs, RunE: func(*cobra.Command, []string) error {
		if c.quiet {
			return c.print(kindversion.Version())
		}
		return c.print(versionLine())
	}}
}

// versionLine starts as kind's does, since scripts compare its second word.
func versionLine() string {
	return fmt.Sprintf("kind v%s %s %s/%s (seatrial %s)",
		kindversion.Version(), runtime.Version(), runtime.GOOS, runtime.GOARCH, version.Seatrial())
}

func (c *call) withName(command *cobra.Command) *cobra.Command {
	command.Flags().StringVarP(&c.name, "name", "n", "", "the cluster's `NAME`; by default $KIND_CLUSTER_NAME, or kind")
	return command
}

func (c *call) withKubeconfig(command *cobra.Command) *cobra.Command {
	command.Flags().StringVar(&c.kubeconfig, "kubeconfig", "", "the `FILE` to change, in place of $KUBECONFIG")
	return command
}

// withoutInternal refuses --internal, unless it is false.
func withoutInternal(command *cobra.Command) *cobra.Command {
	internal := command.Flags().Bool("internal", false, "is not supported")
	command.PreRunE = func(*cobra.Command, []string) error {
		if *internal {
			return errors.New("seatrial's kind does not support --internal, since its clusters share no network; leave it out")
		}
		return nil
	}
	return command
}

// clusterName takes the name in kind's configuration, if there is one.
func (c *call) clusterName(configured string) string {
	return cmp.Or(c.name, os.Getenv("KIND_CLUSTER_NAME"), configured, defaultName)
}

func (c *call) clusters(ctx context.Context) ([]description, error) {
	return listRoute.call(ctx, c.session, struct{}{})
}

// cluster returns the one that the command line names.
func (c *call) cluster(ctx context.Context) (description, error) {
	all, err := c.clusters(ctx)
	if err != nil {
		return description{}, err
	}
	name := c.clusterName("")
	if i := slices.Index(namesOf(all), name); i >= 0 {
		return all[i], nil
	}
	return description{}, unknownCluster(name, namesOf(all))
}

func namesOf(clusters []description) []string {
	var names []string
	for _, cluster := range clusters {
		names = append(names, cluster.Name)
	}
	return names
}

// print writes results, one on each line.
func (c *call) print(lines ...string) error {
	_, err := io.WriteString(c.Out, strings.Join(lines, "\n")+"\n")
	return err
}

// progressf writes a line for people to read.
func (c *call) progressf(format string, args ...any) {
	if !c.quiet {
		_, _ = fmt.Fprintf(c.Err, format+"\n", args...)
	}
}
