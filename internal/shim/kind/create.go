package kind

import (
	"context"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"sigs.k8s.io/kind/pkg/apis/config/v1alpha4"

	"github.com/seatrial/seatrial/internal/cluster"
	"github.com/seatrial/seatrial/internal/project/input"
)

func (c *call) createCommand() *cobra.Command {
	var file, image string
	command := &cobra.Command{
		Use: "cluster", Short: "Start an embedded cluster, which ends with seatrial's command", Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			if err := c.create(command.Context(), file, image); err != nil {
				return fmt.Errorf("failed to create cluster: %w", err)
			}
			return nil
		},
	}
	flags := command.Flags()
	flags.StringVar(&file, "config", "", "kind's configuration `FILE`, or - for standard input")
	flags.StringVar(&image, "image", "", "a node `IMAGE`, whose tag is the version of Kubernetes")
	flags.Duration("wait", 0, "has no effect, since the nodes are always ready on return")
	flags.Bool("retain", false, "has no effect, since a failure shows the cluster's log")
	return c.withName(c.withKubeconfig(command))
}

func (c *call) create(ctx context.Context, file, image string) error {
	wanted, err := c.readLayout(ctx, file, image)
	if err != nil {
		return err
	}
	kubeconfig, err := c.kubeconfigToWrite()
	if err != nil {
		return err
	}
	c.progressf("Creating cluster %q ...", wanted.Name)
	created, err := createRoute.call(ctx, c.session, wanted)
	if err != nil {
		return err
	}
	summary := append([]string{"Kubernetes " + created.Kubernetes, cluster.DescribeNodes(len(created.Nodes))}, created.Components...)
	c.progressf("Ready: %s", strings.Join(summary, ", "))
	return c.addContext(ctx, kubeconfig, created)
}

func (c *call) readLayout(ctx context.Context, file, image string) (layout, error) {
	settings := &v1alpha4.Cluster{}
	if file != "" {
		var err error
		settings, err = input.Interruptible(ctx, func() (*v1alpha4.Cluster, error) { return c.readConfig(file) })
		if err != nil {
			return layout{}, err
		}
	}
	settings.Name = c.clusterName(settings.Name)
	wanted, err := translate(settings)
	if err != nil {
		return layout{}, err
	}
	wanted.Version, err = c.chooseVersion(nodeImages(settings, image))
	return wanted, err
}

func (c *call) readConfig(file string) (*v1alpha4.Cluster, error) {
	read := func() ([]byte, error) { return os.ReadFile(file) }
	if file == "-" {
		read, file = func() ([]byte, error) { return io.ReadAll(c.In) }, "standard input"
	}
	data, err := read()
	if err != nil {
		return nil, fmt.Errorf("reading the configuration: %w", err)
	}
	settings, err := parseConfig(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	return settings, nil
}

// chooseVersion returns "" to leave the version to the project. --kubernetes wins
// over the images, since a run is reported under that version.
func (c *call) chooseVersion(images []string) (string, error) {
	if len(images) == 0 {
		return "", nil
	}
	wanted, err := c.versionOf(images)
	if chosen := c.session.Options.Kubernetes; chosen != "" {
		if err != nil || !sameMinor(wanted, chosen) {
			const warning = "WARNING: the cluster runs Kubernetes %s, as seatrial's --kubernetes says, and not %s\n"
			_, _ = fmt.Fprintf(c.Err, warning, chosen, images[0])
		}
		return "", nil
	}
	if err != nil {
		return "", err
	}
	if err := checkEmulated(images[0], wanted); err != nil {
		return "", err
	}
	return wanted, nil
}
