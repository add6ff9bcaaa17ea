package image

import (
	"context"
	"maps"
	"slices"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/api/imageset"
	"github.com/seatrial/seatrial/internal/project/config"
)

// BuildOne builds and holds a variant of one of a project's images, after those that it is based on.
func (s *Store) BuildOne(ctx context.Context, project *config.Config, spec config.Image, emit event.Sink) (id string, err error) {
	part := *project
	part.Images = withBases(project.Images, spec)
	built, err := s.BuildAll(ctx, &part, emit)
	if err != nil {
		return "", err
	}
	return built[len(built)-1].ID, nil
}

// withBases returns spec, after the earlier images of all that it is based on.
func withBases(all []config.Image, spec config.Image) []config.Image {
	var earlier imageset.Set
	for _, other := range all {
		if other.Name == spec.Name {
			break
		}
		earlier = append(earlier, imageset.Image{Name: other.Name, ID: other.Name})
	}
	base, isOwn := earlier.Match(spec.Base)
	if !isOwn {
		return []config.Image{spec}
	}
	return append(withBases(all, all[slices.Index(earlier, base)]), spec)
}

// WithLabels returns the id of an image that is another with more labels, and holds it.
func (s *Store) WithLabels(ctx context.Context, id string, labels map[string]string) (string, error) {
	if len(labels) == 0 {
		return id, nil
	}
	labelled, err := s.addAndHold(ctx, func() (result, error) {
		file, err := s.Config(id)
		if err != nil {
			return result{}, err
		}
		if file.Config.Labels == nil {
			file.Config.Labels = map[string]string{}
		}
		maps.Copy(file.Config.Labels, labels)
		return s.putImage(*file)
	})
	if err != nil {
		return "", err
	}
	return labelled.id.String(), nil
}
