package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/seatrial/seatrial/internal/environment"
)

func (a *app) machineCommands() []*cobra.Command {
	return []*cobra.Command{a.doctorCommand(), a.cacheCommand(), a.versionCommand()}
}

func (a *app) doctorCommand() *cobra.Command {
	return a.onFolder(&cobra.Command{
		Use:   "doctor",
		Short: "Check what this machine lets seatrial do, and print remedies",
		Long: `Starts a cluster, and checks the kernel, user namespaces, limits, disk, memory and
tools. Each row is "ok" or "off", and one that is off says what to do. Exits 3 if
the embedded cluster does not start, and else 0.`,
		ValidArgsFunction: cobra.NoFileCompletions,
	}, func(ctx context.Context, manager environment.Manager, _ string) error {
		results, err := manager.Doctor(ctx)
		var rows [][]string
		for _, result := range results {
			status := "off"
			if result.Available {
				status = "ok"
			}
			rows = append(rows, []string{result.Name, status, result.Detail})
		}
		a.report.Table(rows)
		return err
	})
}

func (a *app) cacheCommand() *cobra.Command {
	prune := a.onFolder(&cobra.Command{
		Use:   "prune",
		Short: "Remove the images that no running environment uses",
	}, func(ctx context.Context, manager environment.Manager, _ string) error {
		pruned, err := manager.Home.PruneCache(ctx)
		if err != nil {
			return fmt.Errorf("pruning the cache: %w", err)
		}
		a.report.Table([][]string{{"freed", fmt.Sprintf("%.1f MB", float64(pruned.Bytes)/1e6)}, {"images in use", fmt.Sprint(pruned.Kept)}})
		return nil
	})
	prune.Args = cobra.NoArgs
	prune.ValidArgsFunction = cobra.NoFileCompletions
	cache := &cobra.Command{
		Use:   "cache",
		Short: "Manage the images that all environments share",
		Args:  cobra.NoArgs,
		RunE:  showHelp,
	}
	cache.AddCommand(prune)
	return cache
}
