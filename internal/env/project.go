package env

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/api/imageset"
	"github.com/seatrial/seatrial/internal/install"
	"github.com/seatrial/seatrial/internal/kube"
	"github.com/seatrial/seatrial/internal/project/config"
	"github.com/seatrial/seatrial/internal/project/fetch"
	"github.com/seatrial/seatrial/internal/project/input"
	"github.com/seatrial/seatrial/internal/secret"
	"github.com/seatrial/seatrial/internal/sys/process"
	"github.com/seatrial/seatrial/internal/version"
)

// project is all that can be known without a cluster.
type project struct {
	*config.Config
	options config.Options
	// plan is nil until it is rendered.
	plan install.Plan
	// last is shared with the project's profiles, so that a run builds the same images once.
	last *build
	// delivered, if set, is told of the images before any pod runs them.
	delivered func(*kube.Client, imageset.Set)
}

// loadSettings reads the folder's file, with the options that its environment
// came up with, if it is up. With asItIs, those include its profiles.
func (r Runner) loadSettings(dir string, asItIs bool) (*project, error) {
	dir, err := config.Resolve(dir)
	if err != nil {
		return nil, err
	}
	options := r.Options
	e, err := r.saved(r.Home.keptDir(dir))
	if errors.Is(err, errNewer) {
		return nil, err
	}
	if e.isUp() {
		if options = options.Over(e.state.Options); asItIs && options.Profiles == nil {
			options.Profiles = e.state.Options.Profiles
		}
	}
	return load(dir, options)
}

func load(dir string, options config.Options) (*project, error) {
	settings, err := config.Load(dir, options)
	if err != nil {
		return nil, err
	}
	if wanted := settings.Cluster.Version; settings.Cluster.Provider == config.Embedded && !isVersion(version.Kubernetes(), wanted) {
		return nil, input.Errorf(settings.ClusterAt["version"], `the embedded cluster is Kubernetes %s; for %s, use "provider: kind" or --provider kind`, version.Kubernetes(), wanted)
	}
	return &project{Config: settings, options: options, last: &build{}}, nil
}

// withProfile returns the project as one more profile changes it. Its options
// stay, since they are what the environment remembers.
func (p *project) withProfile(name string) (*project, error) {
	options := p.options
	options.Profiles = append(slices.Clone(options.Profiles), name)
	varied, err := load(p.Dir, options)
	if err != nil {
		return nil, err
	}
	if varied.options, varied.last = p.options, p.last; !varied.Cluster.Equal(p.Cluster) {
		return nil, input.Errorf(input.Position{File: p.File}, `the profile %q changes "cluster", so a suite cannot name it; pass it with --profile`, name)
	}
	return varied, nil
}

// render runs `prepare`, but not the commands in done, and reads the components.
func (p *project) render(ctx context.Context, r Runner, done map[string]bool) (err error) {
	if err := p.prepare(ctx, r.Emit, done); err != nil {
		return err
	}
	options := install.RenderOptions{LinkedKubernetes: p.Cluster.Provider == config.Embedded}
	p.plan, err = install.Render(ctx, p.Config, fetch.Fetcher{Cache: r.Home.Cache, Project: p.Dir, Emit: r.Emit}, options)
	return secretVariables(&secret.Set{}, p.Variables).MaskError(err)
}

func (p *project) noteUnusedImages(emit event.Sink) {
	for _, name := range p.plan.UnusedImages(p.Images) {
		emit(event.Note{Text: "no manifest names the image " + name + "; unless only tests or commands use it, check its spelling"})
	}
}

// blame gives its place to a setting that only the cluster could find wrong.
func (p *project) blame(err error) error {
	for _, key := range []string{"featureGates", "apiServerFlags"} {
		if _, problem, found := strings.Cut(fmt.Sprint(err), key+": "); found && p.Cluster.Provider == config.Embedded {
			return input.Errorf(p.ClusterAt[key], "%q: %s", key, problem)
		}
	}
	return err
}

func (p *project) prepare(ctx context.Context, emit event.Sink, done map[string]bool) error {
	emit = emit.Masking(secretVariables(&secret.Set{}, p.Variables).Mask)
	for _, command := range p.Prepare {
		if done[command.Script] {
			continue
		}
		if err := runCommand(ctx, emit, "prepare", command, p.Dir, append(os.Environ(), assignments(p.Variables)...)); err != nil {
			return err
		}
	}
	for i := 0; done != nil && i < len(p.Prepare); i++ {
		done[p.Prepare[i].Script] = true
	}
	return p.CheckPaths()
}

// runCommand runs one of the file's, under the key that it has there.
func runCommand(ctx context.Context, emit event.Sink, key string, command config.Command, dir string, variables []string) error {
	err := emit.Step(key+" "+command.Script, func() (string, error) {
		output := emit.Lines(key)
		defer func() { _ = output.Close() }()
		cmd := process.Shell(command.Script)
		cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = dir, variables, output, output
		return "", process.Run(ctx, cmd)
	})
	if err != nil {
		return fmt.Errorf("%s: the %s command failed: %w", command.At, key, err)
	}
	return nil
}
