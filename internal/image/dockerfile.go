package image

import (
	"context"
	"fmt"
	"io"
	"os"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/seatrial/seatrial/internal/image/dockerfile"
	"github.com/seatrial/seatrial/internal/project/config"
	"github.com/seatrial/seatrial/internal/project/input"
	"github.com/seatrial/seatrial/internal/sys/host"
)

// DockerfileBuild is a request to seatrial's own builder.
type DockerfileBuild struct {
	Context, Dockerfile string
	// Text, if not nil, is used in the place of the file Dockerfile.
	Text         []byte
	Target       string
	Args, Labels map[string]string
	NoCache      bool
	Mirrors      config.Mirrors
	// Local, if not nil, is asked for an image before it is pulled.
	Local func(name string) (id string, found bool)
	// Progress, if not nil, gets a line for each step and warning, and what RUN's commands print.
	Progress io.Writer
}

// BuildDockerfile builds with seatrial's own builder, holds the image, and returns its id.
func (s *Store) BuildDockerfile(ctx context.Context, build DockerfileBuild) (string, error) {
	if build.Progress == nil {
		build.Progress = io.Discard
	}
	warn := func(text string) { _, _ = fmt.Fprintln(build.Progress, "warning:", text) }
	built, err := s.addAndHold(ctx, func() (result, error) { return s.buildWithoutEngine(ctx, build, func(string) {}, warn) })
	if err != nil {
		return "", err
	}
	return built.id.String(), nil
}

// chooseBuilder returns "" for an image that has no Dockerfile.
func chooseBuilder(ctx context.Context, spec config.Image) (string, error) {
	if spec.Dockerfile == "" {
		return "", nil
	}
	return host.ChooseBuilder(ctx, spec.Builder)
}

func (s *Store) buildDockerfileEntry(ctx context.Context, request buildRequest) (result, error) {
	spec := request.spec
	request.waitingFor("the Dockerfile's build")
	if request.builder != host.OwnBuilder {
		return s.buildWithEngine(ctx, request.builder, spec)
	}
	return s.buildWithoutEngine(ctx, DockerfileBuild{
		Context: spec.Context, Dockerfile: spec.Dockerfile, Target: spec.Target, Args: spec.Args,
		Mirrors: request.project.Mirrors, Progress: io.Discard,
		Local: func(name string) (string, bool) {
			built, found := request.earlier.Match(name)
			return built.ID, found
		},
	}, request.waitingFor, request.warn)
}

func (s *Store) buildWithoutEngine(ctx context.Context, build DockerfileBuild, doing, warn func(string)) (result, error) {
	if build.Text == nil {
		var err error
		if build.Text, err = os.ReadFile(build.Dockerfile); err != nil {
			return result{}, input.Errorf(input.Position{File: build.Dockerfile}, "cannot read the file: %v", input.Cause(err))
		}
	}
	warned := map[string]bool{}
	file, err := dockerfile.Build(ctx, stepCache{s}, dockerfile.Request{
		Context: build.Context, Dockerfile: build.Dockerfile, Text: build.Text, Target: build.Target,
		Args: build.Args, Labels: build.Labels, NoCache: build.NoCache, Architecture: s.platform.Architecture, Cache: s.cache,
		Image: func(ctx context.Context, name, architecture string) (*v1.ConfigFile, error) {
			return s.imageForBuild(ctx, build, name, architecture)
		},
		Run: s.Runner().Run, Progress: build.Progress, Doing: doing,
		Warn: func(text string) {
			if !warned[text] {
				warned[text] = true
				warn(text)
			}
		},
	})
	if err != nil {
		return result{}, err
	}
	if file.Author == ownAuthor {
		file.Author = "" // The base's mark says nothing of this image's layers.
	}
	return s.putImage(*file)
}

// imageForBuild returns an image that a Dockerfile names. A stage may be for another architecture than the cluster's.
func (s *Store) imageForBuild(ctx context.Context, build DockerfileBuild, name, architecture string) (*v1.ConfigFile, error) {
	if build.Local != nil {
		if id, found := build.Local(name); found {
			return s.Config(id)
		}
	}
	puller := OpenStore(s.cache)
	puller.network, puller.firstRetry, puller.silence, puller.stretch = s.network, s.firstRetry, s.silence, s.stretch
	puller.BuildFor(architecture)
	pulled, err := puller.pull(ctx, Pull{Name: name, Mirrors: build.Mirrors})
	if err != nil {
		return nil, err
	}
	return s.Config(pulled.id.String())
}
