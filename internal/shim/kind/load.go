package kind

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/seatrial/seatrial/internal/api/imageset"
	"github.com/seatrial/seatrial/internal/image"
)

func (c *call) loadImageCommand() *cobra.Command {
	return c.loadCommand("docker-image IMAGE...", "Load images that seatrial's docker has", c.findImages)
}

func (c *call) loadArchiveCommand() *cobra.Command {
	return c.loadCommand("image-archive FILE...", "Load the images of Docker or OCI archives", c.importArchives)
}

func (c *call) loadCommand(use, short string, find func(context.Context, []string) (imageset.Set, error)) *cobra.Command {
	var nodes []string
	command := &cobra.Command{
		Use: use, Short: short, Args: cobra.MinimumNArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			images, err := find(command.Context(), args)
			if err != nil {
				return err
			}
			request := load{Cluster: c.clusterName(""), Images: images, Nodes: nodes}
			if _, err := loadRoute.call(command.Context(), c.session, request); err != nil {
				return err
			}
			for _, loaded := range images {
				c.progressf("Loaded image %q", loaded.Name)
			}
			return nil
		},
	}
	command.Flags().StringSliceVar(&nodes, "nodes", nil, "the `NODES` that need the images; all of them get them")
	return c.withName(command)
}

func (c *call) findImages(ctx context.Context, names []string) (imageset.Set, error) {
	tags, err := image.OpenStore(c.session.Cache).OpenTags(ctx, c.session.Project)
	if err != nil {
		return nil, err
	}
	defer tags.Close()
	var images imageset.Set
	for _, name := range names {
		tag, err := tags.Find(name)
		if errors.Is(err, image.ErrNoSuchImage) {
			tag.Name, err = image.NormalizeName(name)
		}
		if err != nil {
			return nil, err
		}
		if tag.Name == "" || strings.Contains(tag.Name, "@") {
			return nil, fmt.Errorf("pods find a loaded image only by its tag; give %s one with `docker tag`, and load that", name)
		}
		images = images.With(imageset.Set{{Name: tag.Name, ID: tag.ID}})
	}
	return images, nil
}

func (c *call) importArchives(ctx context.Context, files []string) (imageset.Set, error) {
	store := image.OpenStore(c.session.Cache)
	var images imageset.Set
	for _, file := range files {
		imported, err := store.ImportArchive(ctx, file)
		if err != nil {
			return nil, err
		}
		named := slices.DeleteFunc(imported, func(found imageset.Image) bool { return found.Name == "" })
		if len(named) == 0 {
			return nil, fmt.Errorf("no image in %s has a name, so no pod could use it; save the image by its tag", file)
		}
		images = images.With(named)
	}
	return images, nil
}
