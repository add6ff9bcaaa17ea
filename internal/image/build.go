package image

import (
	"context"
	"fmt"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/seatrial/seatrial/internal/config"
	"github.com/seatrial/seatrial/internal/event"
)

const defaultPath = "PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

// BuildAll builds a project's images. They go one at a time, since one Go
// build already takes every core.
func (s *Store) BuildAll(ctx context.Context, project *config.Config, emit event.Sink) (Set, error) {
	var built Set
	for _, spec := range project.Images {
		step := "image " + spec.Name
		err := emit.Step(step, func() (string, error) {
			waiting := func(what string) { emit(event.StepWaiting{Name: step, For: what}) }
			image, err := s.build(ctx, project.Dir, spec, waiting)
			if err != nil {
				return "", err
			}
			built = append(built, image)
			if image.Cached {
				return image.ShortID() + ", unchanged", nil
			}
			return image.ShortID(), nil
		})
		if err != nil {
			return nil, err
		}
	}
	return built, nil
}

func (s *Store) build(ctx context.Context, projectDir string, spec config.Image, waiting func(string)) (Image, error) {
	var id v1.Hash
	var cached bool
	var err error
	if spec.Dir != "" {
		id, cached, err = s.buildDir(ctx, spec)
	} else {
		waiting("go build, which takes minutes if its cache is cold")
		id, cached, err = s.buildGo(ctx, projectDir, spec)
	}
	if err != nil {
		return Image{}, fmt.Errorf("cannot build the image %s: %w", spec.Name, err)
	}
	return Image{Name: spec.Name, ID: id.String(), Cached: cached}, nil
}
