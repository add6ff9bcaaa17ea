package image

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/partial"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/remote/transport"

	"github.com/seatrial/seatrial/internal/api/event"
)

// Push sends the images that a registry lacks, with the user's Docker
// credentials, and returns them with their names there.
func (s *Store) Push(ctx context.Context, images Set, registry string, emit event.Sink) (Set, error) {
	images = slices.Clone(images)
	for i := range images {
		build := &images[i]
		build.Ref = contentTag(*build, registry)
		if err := emit.Step("push "+build.Name, func() (string, error) { return s.push(ctx, *build) }); err != nil {
			return nil, fmt.Errorf("cannot push %s: %w", build.Ref, err)
		}
	}
	return images, nil
}

func (s *Store) push(ctx context.Context, build Image) (string, error) {
	tag, err := name.NewTag(build.Ref)
	if err != nil {
		return "", err
	}
	options := []remote.Option{remote.WithContext(ctx), remote.WithAuthFromKeychain(authn.DefaultKeychain), remote.WithUserAgent("seatrial")}
	if _, err := remote.Head(tag, options...); err == nil {
		return "already there", nil
	}
	id, _ := v1.NewHash(build.ID)
	whole, err := partial.UncompressedToImage(stored{s, id})
	if err == nil {
		err = remote.Write(tag, whole, options...)
	}
	if answer, isAnswer := errors.AsType[*transport.Error](err); isAnswer && (answer.StatusCode == http.StatusUnauthorized || answer.StatusCode == http.StatusForbidden) {
		return "", fmt.Errorf("%s needs a login, or refused yours; run `docker login %[1]s`", tag.RegistryStr())
	}
	return build.Ref, err
}
