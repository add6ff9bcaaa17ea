package kind

import "github.com/spf13/cobra"

func (c *call) getClustersCommand() *cobra.Command {
	return &cobra.Command{
		Use: "clusters", Short: "List the clusters that this command has created", Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			clusters, err := c.clusters(command.Context())
			if err != nil {
				return err
			}
			if len(clusters) == 0 {
				c.progressf("No kind clusters found.")
				return nil
			}
			return c.print(namesOf(clusters)...)
		},
	}
}

func (c *call) getNodesCommand() *cobra.Command {
	var all bool
	command := &cobra.Command{
		Use: "nodes", Short: "List a cluster's nodes", Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			clusters, err := c.clusters(command.Context())
			if err != nil {
				return err
			}
			var nodes []string
			for _, cluster := range clusters {
				if all || cluster.Name == c.clusterName("") {
					nodes = append(nodes, cluster.Nodes...)
				}
			}
			if len(nodes) == 0 {
				c.progressf("No kind nodes found for cluster %q.", c.clusterName(""))
				return nil
			}
			return c.print(nodes...)
		},
	}
	command.Flags().BoolVarP(&all, "all-clusters", "A", false, "list the nodes of every cluster")
	return c.withName(command)
}
