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
	"github.com/seatrial/seatrial/internal/api/imageset"
)

const parallelNodes = 4

// Node is a machine whose containerd takes images directly.
type Node struct {
	Name string
	// Ctr runs ctr there, in the namespace k8s.io, and returns what it wrote.
	Ctr func(ctx context.Context, stdin io.Reader, args ...string) (string, error)
	// ImportFlags go to `ctr images import`.
	ImportFlags []string
	// Dedicated says that nobody else uses the node, so an image may also be tagged with its
	// name in seatrial.yaml.
	Dedicated bool
}

// Load imports the images into the nodes that lack them, and returns them with
// their names there.
func (s *Store) Load(ctx context.Context, images imageset.Set, nodes []Node, emit event.Sink) (imageset.Set, error) {
	images = slices.Clone(images)
	for i := range images {
		build := &images[i]
		build.Ref = contentTag(*build, "")
		load := func() (string, error) { return s.loadIntoNodes(ctx, *build, nodes) }
		if err := deliveryStep(emit, "load "+build.Name, load); err != nil {
			return nil, err
		}
	}
	return images, nil
}

// alreadyThere is the summary of a load or push that had nothing to send.
const alreadyThere = "already there"

// deliveryStep runs a load or push as a step, and marks the step if nothing was sent.
func deliveryStep(emit event.Sink, name string, deliver func() (summary string, err error)) error {
	return emit.Step(name, func() (string, error) {
		summary, err := deliver()
		if summary == alreadyThere {
			emit(event.StepUnchanged{Name: name})
		}
		return summary, err
	})
}

// loadIntoNodes returns a summary for the user.
func (s *Store) loadIntoNodes(ctx context.Context, build imageset.Image, nodes []Node) (string, error) {
	var count atomic.Int32
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelNodes)
	for _, node := range nodes {
		group.Go(func() error {
			imported, err := s.loadIntoNode(ctx, build, node)
			if err != nil {
				return fmt.Errorf("cannot load the image %s into the node %s: %w", build.Name, node.Name, err)
			}
			if imported {
				count.Add(1)
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return "", err
	}
	if count.Load() == 0 {
		return alreadyThere, nil
	}
	return fmt.Sprintf("into %d of %d nodes", count.Load(), len(nodes)), nil
}

func (s *Store) loadIntoNode(ctx context.Context, build imageset.Image, node Node) (imported bool, err error) {
	present, err := node.Ctr(ctx, nil, "images", "list", "--quiet")
	if err != nil {
		return false, err
	}
	missing := !slices.Contains(strings.Fields(present), build.Ref)
	if missing {
		if err := s.importIntoNode(ctx, build, node); err != nil {
			return false, err
		}
	}
	if node.Dedicated {
		named, _ := reference.ParseNormalizedNamed(build.Name) // checked on loading
		if _, err := node.Ctr(ctx, nil, "images", "tag", "--force", build.Ref, reference.TagNameOnly(named).String()); err != nil {
			return false, err
		}
	}
	return missing, nil
}

func (s *Store) importIntoNode(ctx context.Context, build imageset.Image, node Node) error {
	reader, writer := io.Pipe()
	defer func() { _ = reader.Close() }()
	go func() { _ = writer.CloseWithError(s.writeArchive(writer, build.ID, build.Ref)) }()
	_, err := node.Ctr(ctx, reader, slices.Concat([]string{"images", "import"}, node.ImportFlags, []string{"-"})...)
	return err
}
