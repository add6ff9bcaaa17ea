package image

import (
	"context"
	"fmt"
	"sync"
	"time"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/api/imageset"
	"github.com/seatrial/seatrial/internal/project/config"
)

const defaultPath = "PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

// earlyBuildTimeout is enough for a Go image with little or nothing new.
const earlyBuildTimeout = 10 * time.Second

// BuildAll builds a project's images and holds them. It builds one at a time, since a long
// build takes every core, and an image may be based on an earlier one.
func (s *Store) BuildAll(ctx context.Context, project *config.Config, emit event.Sink) (imageset.Set, error) {
	early, stop := s.startEarlyBuilds(ctx, project)
	defer stop()
	var images imageset.Set
	for i, spec := range project.Images {
		step := "image " + spec.Name
		request := buildRequest{project: project, spec: spec, earlier: images}
		request.waitingFor = func(what string) { emit(event.StepWaiting{Name: step, For: what}) }
		request.warn = func(text string) { emit(event.Warning{Text: text}) }
		err := emit.Step(step, func() (string, error) {
			var err error
			if request.builder, err = chooseBuilder(ctx, spec); err != nil {
				return "", fmt.Errorf("cannot build the image %s: %w", spec.Name, err)
			}
			image, err := s.finishBuild(ctx, request, early[i])
			if err != nil {
				return "", fmt.Errorf("cannot build the image %s: %w", spec.Name, err)
			}
			images = append(images, image)
			if image.Cached {
				emit(event.StepUnchanged{Name: step})
			}
			return buildSummary(image, request.builder), nil
		})
		if err != nil {
			return nil, err
		}
	}
	return images, nil
}

func buildSummary(image imageset.Image, builder string) string {
	summary := image.ShortID()
	if image.Cached {
		summary += ", unchanged"
	}
	if builder != "" {
		summary += ", built by " + builder
	}
	return summary
}

// buildRequest is one image to build.
type buildRequest struct {
	project *config.Config
	spec    config.Image
	// earlier are the project's images that are built already, which spec may name as its base.
	earlier imageset.Set
	// waitingFor tells the user what the build is doing.
	waitingFor func(what string)
	warn       func(text string)
	// builder is the program for a Dockerfile, or host.OwnBuilder.
	builder string
}

// startEarlyBuilds tries to build the later Go images while the first image is being built. Most
// runs change few of them, and a link uses only one core. There is a channel for each image. It
// gives the image if the early build succeeds, and is then closed in any case.
func (s *Store) startEarlyBuilds(ctx context.Context, project *config.Config) (results []chan imageset.Image, stop func()) {
	ctx, cancel := context.WithTimeout(ctx, earlyBuildTimeout)
	var builds sync.WaitGroup
	for i, spec := range project.Images {
		built := make(chan imageset.Image, 1)
		results = append(results, built)
		if i == 0 || spec.Go == "" || spec.Base != "" {
			close(built)
			continue
		}
		builds.Go(func() {
			defer close(built)
			if image, err := s.buildAndHold(ctx, buildRequest{project: project, spec: spec, waitingFor: func(string) {}}); err == nil {
				built <- image
			}
		})
	}
	return results, func() {
		cancel()
		builds.Wait()
	}
}

// finishBuild returns the image from its early build, or builds it if that gave none.
func (s *Store) finishBuild(ctx context.Context, request buildRequest, early <-chan imageset.Image) (imageset.Image, error) {
	if image, ok := <-early; ok {
		return image, nil
	}
	return s.buildAndHold(ctx, request)
}

func (s *Store) buildAndHold(ctx context.Context, request buildRequest) (imageset.Image, error) {
	built, err := s.addAndHold(ctx, func() (result, error) { return s.build(ctx, request) })
	if err != nil {
		return imageset.Image{}, err
	}
	return imageset.Image{Name: request.spec.Name, ID: built.id.String(), Cached: built.cached}, nil
}

func (s *Store) build(ctx context.Context, request buildRequest) (result, error) {
	spec := request.spec
	switch {
	case spec.Dir != "":
		return s.buildDir(ctx, spec)
	case spec.Archive != "":
		return s.buildArchive(ctx, spec)
	case spec.Dockerfile != "":
		return s.buildDockerfileEntry(ctx, request)
	}
	request.waitingFor("its base " + spec.Base)
	base, err := s.base(ctx, Pull{Name: spec.Base, Mirrors: request.project.Mirrors}, request.earlier)
	if err != nil {
		return result{}, err
	}
	if spec.Go == "" {
		return s.putOnBase(ctx, base, spec.Contents, nil)
	}
	request.waitingFor("go build, which takes minutes if its cache is cold")
	return s.buildGo(ctx, request.project.Dir, spec, base)
}

// base returns the image that a program or files go on. If none is named, it is a minimal one for Go programs.
func (s *Store) base(ctx context.Context, request Pull, earlier imageset.Set) (*v1.ConfigFile, error) {
	if request.Name == config.Scratch {
		return new(s.scratch(v1.Config{})), nil
	}
	if built, found := earlier.Match(request.Name); found {
		return s.Config(built.ID)
	}
	var base result
	var err error
	if request.Name == "" {
		base, err = s.putImage(s.scratch(v1.Config{User: nonrootUser, WorkingDir: "/"}), baseLayer, zonesLayer(ctx))
	} else {
		base, err = s.pull(ctx, request)
	}
	if err != nil {
		return nil, err
	}
	return s.Config(base.id.String())
}

// scratch is an image with no layers.
func (s *Store) scratch(settings v1.Config) v1.ConfigFile {
	settings.Env = []string{defaultPath}
	return v1.ConfigFile{OS: s.platform.OS, Architecture: s.platform.Architecture, Config: settings, RootFS: v1.RootFS{Type: "layers"}}
}

// ownAuthor marks an image whose top layer is the project's own program or files.
const ownAuthor = "seatrial"

// BaseLayers returns how many of an image's layers its next build will share.
func BaseLayers(file *v1.ConfigFile) int {
	if file.Author == ownAuthor {
		return len(file.RootFS.DiffIDs) - 1
	}
	return 0
}
