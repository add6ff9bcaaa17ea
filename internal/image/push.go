package image

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/partial"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/remote/transport"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/api/imageset"
)

// Push sends the images that a registry lacks, with the user's Docker
// credentials, and returns them with their names there.
func (s *Store) Push(ctx context.Context, images imageset.Set, registry string, emit event.Sink) (imageset.Set, error) {
	images = slices.Clone(images)
	for i := range images {
		build := &images[i]
		build.Ref = contentTag(*build, registry)
		if err := deliveryStep(emit, "push "+build.Name, func() (string, error) { return s.push(ctx, *build) }); err != nil {
			return nil, fmt.Errorf("cannot push %s: %w", build.Ref, err)
		}
	}
	return images, nil
}

// push returns a summary for the user.
func (s *Store) push(ctx context.Context, build imageset.Image) (string, error) {
	tag, err := name.NewTag(build.Ref)
	if err != nil {
		return "", err
	}
	id, err := v1.NewHash(build.ID)
	if err != nil {
		return "", err
	}
	image, err := partial.UncompressedToImage(storedImage{s, id})
	if err != nil {
		return "", err
	}
	summary, target := build.Ref, s.registryOf(tag, transport.PushScope)
	// A further attempt sends only the layers that the registry still lacks.
	err = target.call(ctx, func(options []remote.Option) error {
		_, err := remote.Head(tag, options...)
		if err == nil {
			summary = alreadyThere
		}
		if err == nil || isUnreachable(err) {
			return err
		}
		return remote.Write(tag, image, options...)
	})
	switch {
	case err == nil:
		return summary, nil
	case ctx.Err() != nil:
		return "", context.Cause(ctx)
	}
	return "", errors.New(target.explain(err))
}
