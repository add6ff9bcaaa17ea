// Package dockerfile builds Dockerfiles with no engine. BuildKit's packages parse the file. A build
// first plans the stages that its target needs, which finds mistakes and what is not supported, and
// then carries out their steps. COPY and ADD turn archives into archives, with nothing unpacked,
// so they need neither root nor Linux. RUN is left to runstep.
package dockerfile

import (
	"context"
	"fmt"
	"io"
	"slices"
	"time"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/seatrial/seatrial/internal/image/runstep"
	"github.com/seatrial/seatrial/internal/project/input"
)

// Request is a build.
type Request struct {
	// Context is a folder, and Dockerfile the path from which Text was read.
	Context, Dockerfile string
	Text                []byte
	// Target is a stage's name. Empty means the last stage.
	Target       string
	Args, Labels map[string]string
	NoCache      bool
	// Architecture is that of the image to build.
	Architecture string
	// Cache is seatrial's cache folder, which is never a part of the context.
	Cache string

	// Image returns the configuration of an image, whose layers are then in the store.
	Image func(ctx context.Context, name, architecture string) (*v1.ConfigFile, error)
	// Run is runstep.Runner's.
	Run func(ctx context.Context, step runstep.Step, output, layer io.Writer) error

	// Progress gets a line for each step, and what RUN's commands print.
	Progress io.Writer
	// Doing is told of each step and pull as it starts.
	Doing func(what string)
	Warn  func(text string)
}

// Store holds blobs, and remembers which step gave which. Nothing may be removed from it during a build.
type Store interface {
	Path(blob v1.Hash) string
	// Step returns the blob that was stored under key. If there is none, or if fresh is set, it stores what write writes.
	Step(ctx context.Context, key string, fresh bool, write func(io.Writer) error) (blob v1.Hash, cached bool, err error)
}

type builder struct {
	Request
	*source
	store   Store
	context *buildContext
	started time.Time

	// globals are the arguments that FROM sees, as NAME=value.
	globals []string
	// stages has the planned stages by their index, and order has them after those that they need.
	stages map[int]*stage
	order  []*stage
	images map[[2]string]*v1.ConfigFile
	listed map[v1.Hash][]entry
}

// Build returns the configuration of the target's image, whose layers are in the store.
func Build(ctx context.Context, store Store, request Request) (*v1.ConfigFile, error) {
	parsed, err := parse(request.Dockerfile, request.Text)
	if err != nil {
		return nil, err
	}
	files, err := openContext(request.Context, request.Dockerfile, request.Cache)
	if err != nil {
		return nil, err
	}
	defer func() { _ = files.dir.Close() }()
	b := &builder{
		Request: request, source: parsed, store: store, context: files, started: time.Now(),
		stages: map[int]*stage{}, images: map[[2]string]*v1.ConfigFile{}, listed: map[v1.Hash][]entry{},
	}
	target, err := b.plan(ctx)
	if err != nil {
		return nil, err
	}
	if err := b.execute(ctx); err != nil {
		return nil, err
	}
	image := target.image
	image.RootFS = v1.RootFS{Type: "layers", DiffIDs: append([]v1.Hash{}, target.layers...)}
	for name, value := range request.Labels {
		image.Config.Labels = with(image.Config.Labels, name, value)
	}
	return image, nil
}

// step is an instruction that may change files.
type step struct {
	at   input.Position
	text string
	action
}

// action returns the layer to put on those beneath, or the zero hash if there is none.
type action func(ctx context.Context, beneath []v1.Hash) (layer v1.Hash, cached bool, err error)

func (b *builder) execute(ctx context.Context) error {
	for _, s := range b.order {
		s.layers = slices.Clone(s.base.layers)
		for _, next := range s.steps {
			b.announce(next.at, next.text)
			layer, cached, err := next.action(ctx, s.layers)
			if ctx.Err() != nil {
				return context.Cause(ctx)
			}
			if err != nil {
				return located(next.at, err)
			}
			if cached {
				_, _ = fmt.Fprintln(b.Progress, "  cached")
			}
			if layer != (v1.Hash{}) {
				s.layers = append(s.layers, layer)
			}
		}
	}
	return nil
}

func (b *builder) announce(at input.Position, text string) {
	line := fmt.Sprintf("%s: %s", at, text)
	b.Doing(line)
	_, _ = fmt.Fprintln(b.Progress, line)
}
