package kind

import (
	"context"
	"errors"

	"github.com/spf13/cobra"
)

func (c *call) deleteClusterCommand() *cobra.Command {
	return c.withName(c.withKubeconfig(&cobra.Command{
		Use: "cluster", Short: "Delete a cluster, if it exists", Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error { return c.delete(command.Context(), c.clusterName("")) },
	}))
}

func (c *call) deleteClustersCommand() *cobra.Command {
	var all bool
	command := &cobra.Command{
		Use: "clusters [NAME...]", Short: "Delete several clusters",
		RunE: func(command *cobra.Command, names []string) error {
			if !all && len(names) == 0 {
				return errors.New("name the clusters to delete, or pass --all")
			}
			if !all {
				return c.delete(command.Context(), names...)
			}
			clusters, err := c.clusters(command.Context())
			if err != nil {
				return err
			}
			return c.delete(command.Context(), namesOf(clusters)...)
		},
	}
	command.Flags().BoolVarP(&all, "all", "A", false, "delete every cluster that this command has created")
	return c.withKubeconfig(command)
}

func (c *call) delete(ctx context.Context, names ...string) error {
	for _, name := range names {
		c.progressf("Deleting cluster %q ...", name)
		existed, err := deleteRoute.call(ctx, c.session, name)
		if err != nil {
			return err
		}
		if !existed {
			continue
		}
		if err := c.removeContext(ctx, name); err != nil {
			return err
		}
	}
	return nil
}
