package image

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"time"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/project/config"
)

const defaultPath = "PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

// headStart is enough for a Go image with little or nothing new.
const headStart = 10 * time.Second

// outcome is a build's.
type outcome struct {
	id     v1.Hash
	cached bool
	err    error
}

// BuildAll builds a project's images and holds them. They go one at a time, since a
// long build takes every core, and a later one may be based on an earlier.
func (s *Store) BuildAll(ctx context.Context, project *config.Config, emit event.Sink) (Set, error) {
	early, stop := s.tryEarly(ctx, project)
	defer stop()
	var built Set
	for i, spec := range project.Images {
		step := "image " + spec.Name
		err := emit.Step(step, func() (string, error) {
			result, tried := <-early[i]
			if !tried || result.err != nil {
				result = s.buildAndHold(ctx, project, built, spec, func(what string) { emit(event.StepWaiting{Name: step, For: what}) })
			}
			id, cached, err := result.id, result.cached, result.err
			if err != nil {
				return "", fmt.Errorf("cannot build the image %s: %w", spec.Name, err)
			}
			image := Image{Name: spec.Name, ID: id.String(), Cached: cached}
			if built = append(built, image); cached {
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

// tryEarly gives the later Go images a head start beside the first. Most runs change
// few of them, and a link uses one core. Each channel is closed after its outcome, if any.
func (s *Store) tryEarly(ctx context.Context, project *config.Config) (outcomes []chan outcome, stop func()) {
	ctx, cancel := context.WithTimeout(ctx, headStart)
	var tries sync.WaitGroup
	for i, spec := range project.Images {
		result := make(chan outcome, 1)
		outcomes = append(outcomes, result)
		tries.Go(func() {
			defer close(result)
			if i > 0 && spec.Go != "" && spec.Base == "" {
				result <- s.buildAndHold(ctx, project, nil, spec, func(string) {})
			}
		})
	}
	return outcomes, func() { cancel(); tries.Wait() }
}

func (s *Store) buildAndHold(ctx context.Context, project *config.Config, earlier Set, spec config.Image, waiting func(string)) (result outcome) {
	result.id, result.cached, result.err = s.holding(ctx, func() (v1.Hash, bool, error) { return s.build(ctx, project, earlier, spec, waiting) })
	return result
}

func (s *Store) build(ctx context.Context, project *config.Config, earlier Set, spec config.Image, waiting func(string)) (id v1.Hash, cached bool, err error) {
	switch {
	case spec.Dir != "":
		return s.buildDir(ctx, spec)
	case spec.Archive != "":
		return s.buildArchive(ctx, spec)
	case spec.Dockerfile != "":
		waiting("the Dockerfile's build")
		return s.buildDockerfile(ctx, spec)
	}
	waiting("its base " + spec.Base)
	base, err := s.base(ctx, Pull{Name: spec.Base, Mirrors: project.Mirrors}, earlier)
	if err != nil {
		return id, false, err
	}
	if spec.Go == "" {
		return s.putOnBase(ctx, base, spec.Contents, nil)
	}
	waiting("go build, which takes minutes if its cache is cold")
	if spec.Env, err = s.withGoWorkFolder(spec.Env); err != nil {
		return id, false, err
	}
	id, cached, err = s.buildGo(ctx, project.Dir, spec, base)
	if text := fmt.Sprint(err); strings.Contains(text, errDiskFull.Error()) && strings.Contains(text, s.dir) {
		err = s.explainDisk(syscall.ENOSPC)
	}
	return id, cached, err
}

const goWorkFolder = "go-work"

// withGoWorkFolder has `go build` work in the store. There RemoveAbandoned finds what it
// leaves when it is killed, and the program gets to its place by a rename: half a
// copy would pass for up to date.
func (s *Store) withGoWorkFolder(variables map[string]string) (map[string]string, error) {
	dir := filepath.Join(s.dir, goWorkFolder)
	all := map[string]string{"GOTMPDIR": dir}
	maps.Copy(all, variables)
	return all, s.explainDisk(os.MkdirAll(dir, 0o700))
}

// base returns the image that a program or files go on: ours if none is named.
func (s *Store) base(ctx context.Context, request Pull, earlier Set) (*v1.ConfigFile, error) {
	if request.Name == config.Scratch {
		return new(s.scratch(v1.Config{})), nil
	}
	if built, found := earlier.Match(request.Name); found {
		return s.Config(built.ID)
	}
	var id v1.Hash
	var err error
	if request.Name == "" {
		id, _, err = s.putImage(s.scratch(v1.Config{User: nonrootUser, WorkingDir: "/"}), baseLayer, zonesLayer(ctx))
	} else {
		id, _, err = s.pull(ctx, request)
	}
	if err != nil {
		return nil, err
	}
	return s.Config(id.String())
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
