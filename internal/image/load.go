package image

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/distribution/reference"
	"golang.org/x/sync/errgroup"

	"github.com/seatrial/seatrial/internal/api/event"
)

const nodesAtOnce = 4

// Node is a machine whose containerd takes images directly.
type Node struct {
	Name string
	// Ctr runs ctr there, in the namespace k8s.io, and returns what it wrote.
	Ctr func(ctx context.Context, stdin io.Reader, args ...string) (string, error)
	// ImportFlags go to `ctr images import`.
	ImportFlags []string
	// Ours says that nobody else uses the node, so a build may also take the name
	// that seatrial.yaml gives it.
	Ours bool
}

// Load imports the images into the nodes that lack them, and returns them with
// their names there.
func (s *Store) Load(ctx context.Context, images Set, nodes []Node, emit event.Sink) (Set, error) {
	images = slices.Clone(images)
	for i := range images {
		build := &images[i]
		build.Ref = contentTag(*build, "")
		err := emit.Step("load "+build.Name, func() (string, error) {
			var loaded atomic.Int32
			group, ctx := errgroup.WithContext(ctx)
			group.SetLimit(nodesAtOnce)
			for _, node := range nodes {
				group.Go(func() error {
					if err := s.load(ctx, *build, node, &loaded); err != nil {
						return fmt.Errorf("cannot load the image %s into the node %s: %w", build.Name, node.Name, err)
					}
					return nil
				})
			}
			if err := group.Wait(); err != nil || loaded.Load() > 0 {
				return fmt.Sprintf("into %d of %d nodes", loaded.Load(), len(nodes)), err
			}
			return "already there", nil
		})
		if err != nil {
			return nil, err
		}
	}
	return images, nil
}

func (s *Store) load(ctx context.Context, build Image, node Node, loaded *atomic.Int32) error {
	present, err := node.Ctr(ctx, nil, "images", "list", "--quiet")
	if err == nil && !slices.Contains(strings.Fields(present), build.Ref) {
		reader, writer := io.Pipe()
		go func() { _ = writer.CloseWithError(s.writeArchive(writer, build.ID, build.Ref)) }()
		_, err = node.Ctr(ctx, reader, slices.Concat([]string{"images", "import"}, node.ImportFlags, []string{"-"})...)
		_ = reader.Close()
		if err == nil {
			loaded.Add(1)
		}
	}
	if err == nil && node.Ours {
		named, _ := reference.ParseNormalizedNamed(build.Name)
		_, err = node.Ctr(ctx, nil, "images", "tag", "--force", build.Ref, reference.TagNameOnly(named).String())
	}
	return err
}
