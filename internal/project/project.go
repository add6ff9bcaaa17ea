// Package project has all that can be known of a project without a cluster: its
// seatrial.yaml with profiles applied, the results of its `prepare` commands, its
// rendered components and its built images. The packages beneath it read the files.
package project

import (
	"context"
	"reflect"
	"slices"
	"sync"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/api/imageset"
	"github.com/seatrial/seatrial/internal/cluster"
	"github.com/seatrial/seatrial/internal/image"
	"github.com/seatrial/seatrial/internal/install"
	"github.com/seatrial/seatrial/internal/kube"
	"github.com/seatrial/seatrial/internal/project/config"
	"github.com/seatrial/seatrial/internal/project/fetch"
	"github.com/seatrial/seatrial/internal/project/input"
)

// Project is a project's folder as one command sees it.
type Project struct {
	*config.Config
	// Options are those that it was loaded with, which its environment remembers.
	Options config.Options
	// Plan is nil until Render is called.
	Plan install.Plan
	// Inputs is what InstallInputs returned before the project was rendered, if it was asked.
	Inputs string
	// OnImagesLoaded, if set, is told of the images before any pod runs them.
	OnImagesLoaded func(*kube.Client, imageset.Set)

	rendered bool
	done     *workDone
}

// workDone is shared by a project and its variants from WithProfile, so that
// one command runs each `prepare` command once, and builds the same images once.
type workDone struct {
	preparing sync.Mutex
	prepared  map[string]bool
	// building guards the other fields, since several clusters may start at once.
	building  sync.Mutex
	builtFrom []config.Image
	built     imageset.Set
}

// New returns the project that settings describe.
func New(settings *config.Config, options config.Options) *Project {
	return &Project{Config: settings, Options: options, done: &workDone{prepared: map[string]bool{}}}
}

// Load reads the project in a folder. It runs nothing.
func Load(dir string, options config.Options) (*Project, error) {
	settings, err := config.Load(dir, options)
	if err != nil {
		return nil, err
	}
	p := New(settings, options)
	if err := p.checkKubernetes(); err != nil {
		return nil, err
	}
	return p, nil
}

// Traits returns those of the project's provider.
func (p *Project) Traits() cluster.Traits { return cluster.Lookup(p.Cluster.Provider).Traits }

// WithProfile returns the project as one more profile changes it. Its Options
// stay, since they are what the environment remembers.
func (p *Project) WithProfile(name string) (*Project, error) {
	options := p.Options
	options.Profiles = append(slices.Clone(options.Profiles), name)
	variant, err := Load(p.Dir, options)
	if err != nil {
		return nil, err
	}
	if !variant.Cluster.Equal(p.Cluster) {
		return nil, input.Errorf(input.Position{File: p.File},
			`the profile %q changes "cluster", so a suite cannot name it; pass it with --profile`, name)
	}
	variant.Options = p.Options
	variant.done = p.done
	return variant, nil
}

// Clone returns a copy for another cluster, whose images can be changed.
func (p *Project) Clone() *Project {
	clone, settings := *p, *p.Config
	settings.Images = slices.Clone(settings.Images)
	clone.Config, clone.OnImagesLoaded = &settings, nil
	return &clone
}

// WithFaults returns the project for a cluster whose API server can inject faults.
func (p *Project) WithFaults() *Project {
	variant := p.Clone()
	variant.Cluster.Faults, variant.Options.Faults = true, true
	return variant
}

// Render calls RunPrepare, and then reads the components into Plan, unless it has done so before.
// Downloads are kept in the folder cache.
func (p *Project) Render(ctx context.Context, cache string, emit event.Sink) error {
	if p.rendered {
		return nil
	}
	if err := p.RunPrepare(ctx, cache, emit); err != nil {
		return err
	}
	options := install.RenderOptions{LinkedKubernetes: p.Traits().LinkedKubernetes}
	fetcher := fetch.Fetcher{Cache: cache, Project: p.Dir, Emit: emit}
	plan, err := input.Interruptible(ctx, func() (install.Plan, error) { return install.Render(ctx, p.Config, fetcher, options) })
	if err != nil {
		return p.secrets().MaskError(err)
	}
	p.Plan, p.rendered = plan, true
	return nil
}

// BuildImages builds the project's images into a store, unless this command has just built the same ones.
// Those in keep are taken as they are.
func (p *Project) BuildImages(ctx context.Context, store *image.Store, keep imageset.Set, emit event.Sink) (imageset.Set, error) {
	p.done.building.Lock()
	defer p.done.building.Unlock()
	indexIn := func(images imageset.Set, spec config.Image) int {
		return slices.IndexFunc(images, func(image imageset.Image) bool { return image.Name == spec.Name })
	}
	wanted := *p.Config
	wanted.Images = slices.DeleteFunc(slices.Clone(p.Images), func(spec config.Image) bool { return indexIn(keep, spec) >= 0 })
	if p.done.built == nil || !reflect.DeepEqual(p.done.builtFrom, wanted.Images) {
		built, err := store.BuildAll(ctx, &wanted, emit)
		if err != nil {
			return nil, err
		}
		p.done.builtFrom, p.done.built = wanted.Images, built
	}
	var images imageset.Set
	all := p.done.built.With(keep)
	for _, spec := range p.Images {
		images = append(images, all[indexIn(all, spec)])
	}
	return images, nil
}

// NoteUnusedImages names the images that no manifest of the Plan names.
func (p *Project) NoteUnusedImages(emit event.Sink) {
	if !p.rendered {
		return
	}
	for _, name := range p.Plan.UnusedImages(p.Images) {
		emit(event.Note{Text: "no manifest names the image " + name + "; unless only tests or commands use it, check its spelling"})
	}
}

// ReuseGoImages spares BuildImages even the check of images that were built for an earlier load of the project. The
// caller knows that no Go source has changed since. It does nothing if an image is made of other files too.
func (p *Project) ReuseGoImages(earlier *Project) {
	hasOtherFiles := func(spec config.Image) bool { return spec.Go == "" || len(spec.Contents.Files) > 0 }
	if slices.ContainsFunc(earlier.done.builtFrom, hasOtherFiles) {
		return
	}
	p.done.builtFrom, p.done.built = earlier.done.builtFrom, earlier.done.built
}
