package cli

import (
	"cmp"
	"context"

	"github.com/spf13/cobra"

	"github.com/seatrial/seatrial/internal/environment"
	"github.com/seatrial/seatrial/internal/report"
)

func (a *app) projectCommands() []*cobra.Command {
	return []*cobra.Command{
		a.withCompletions(a.initCommand()),
		a.withInstallFlags(a.installCommand()),
		a.withProjectFlags(a.uninstallCommand()),
		a.withProjectFlags(a.planCommand()),
		a.imageCommand(),
		a.reportCommand(),
	}
}

func (a *app) installCommand() *cobra.Command {
	return a.onFolder(&cobra.Command{
		Use:   "install [DIR]",
		Short: "Install or update the components, on the environment that is up or an existing cluster",
	}, func(ctx context.Context, manager environment.Manager, dir string) error {
		outliveClosedOutput()
		return manager.Install(ctx, dir)
	})
}

func (a *app) uninstallCommand() *cobra.Command {
	var allMachines bool
	command := a.onFolder(&cobra.Command{
		Use:   "uninstall [DIR]",
		Short: "Remove what the components created, and restore what they patched",
	}, func(ctx context.Context, manager environment.Manager, dir string) error {
		outliveClosedOutput()
		return manager.Uninstall(ctx, dir, allMachines)
	})
	command.Flags().BoolVar(&allMachines, "all-machines", false,
		"on an existing cluster, also remove what other machines installed from a folder of this path")
	return command
}

func (a *app) planCommand() *cobra.Command {
	var mermaid, noPrepare bool
	command := a.onFolder(&cobra.Command{
		Use:   "plan [DIR]",
		Short: "Print the order of the components and its reasons, with no cluster",
	}, func(ctx context.Context, manager environment.Manager, dir string) error {
		plan, err := manager.Plan(ctx, dir, noPrepare)
		if err != nil {
			return err
		}
		var steps []report.PlanStep
		for _, component := range plan {
			step := report.PlanStep{Name: component.Name, What: component.Describe()}
			for _, earlier := range component.After {
				step.After = append(step.After, report.PlanReason(earlier))
			}
			steps = append(steps, step)
		}
		if mermaid {
			return a.report.Verbatim([]byte(report.Mermaid(steps)))
		}
		return a.report.Verbatim([]byte(report.Plan(steps)))
	})
	command.Flags().BoolVar(&mermaid, "mermaid", false, "draw it as a Mermaid flowchart")
	command.Flags().BoolVar(&noPrepare, "no-prepare", false, "run none of the prepare commands, and read the files as they are")
	return command
}

func (a *app) imageCommand() *cobra.Command {
	command := &cobra.Command{Use: "image", Short: "Work with the project's images", Args: cobra.NoArgs, RunE: showHelp}
	command.AddCommand(a.withProjectFlags(a.onFolder(&cobra.Command{
		Use:   "load [DIR]",
		Short: "Build the images, get them to the cluster, and print their names there",
	}, func(ctx context.Context, manager environment.Manager, dir string) error {
		images, err := manager.LoadImages(ctx, dir)
		var rows [][]string
		for _, build := range images {
			rows = append(rows, []string{build.Name, cmp.Or(build.Ref, build.Name)})
		}
		a.report.Table(rows)
		return err
	})))
	return command
}
