package image

import (
	"context"
	"fmt"
	"slices"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/partial"
	"github.com/google/go-containerregistry/pkg/v1/remote"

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
	login := remote.WithAuthFromKeychain(authn.DefaultKeychain)
	options := []remote.Option{remote.WithContext(ctx), login, remote.WithUserAgent("seatrial")}
	if _, err := remote.Head(tag, options...); err == nil {
		return alreadyThere, nil
	}
	id, err := v1.NewHash(build.ID)
	if err != nil {
		return "", err
	}
	image, err := partial.UncompressedToImage(storedImage{s, id})
	if err != nil {
		return "", err
	}
	err = remote.Write(tag, image, options...)
	if isDenied(statusOf(err)) {
		return "", fmt.Errorf("%s needs a login, or refused yours; run `docker login %[1]s`", tag.RegistryStr())
	}
	return build.Ref, err
}
