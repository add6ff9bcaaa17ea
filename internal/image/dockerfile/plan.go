package dockerfile

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"github.com/distribution/reference"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/moby/buildkit/frontend/dockerfile/instructions"

	"github.com/seatrial/seatrial/internal/project/input"
)

const defaultPath = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

// stage is a stage of the Dockerfile, or an image that one names.
type stage struct {
	index int
	base  *stage
	// image has the settings that the instructions so far have made.
	image *v1.ConfigFile
	// variables are the environment and the arguments, as NAME=value.
	variables []string
	// hasCmd says that the stage has a CMD of its own, which ENTRYPOINT then keeps.
	hasCmd bool
	steps  []step
	// layers is set once the steps have been carried out.
	layers []v1.Hash
}

// plan plans the target and the stages that it needs. It pulls their bases, whose variables the instructions may use.
func (b *builder) plan(ctx context.Context) (*stage, error) {
	index := len(b.written) - 1
	if b.Target != "" {
		var found bool
		if index, found = instructions.HasStage(b.written, b.Target); !found {
			return nil, input.Errorf(b.position(nil), "there is no stage %q to use as the target%s",
				b.Target, input.SuggestOrList(b.Target, b.stageNames()))
		}
	}
	if err := b.declareGlobals(b.written[index].Name); err != nil {
		return nil, err
	}
	return b.planStage(ctx, index)
}

func (b *builder) stageNames() []string {
	var names []string
	for _, written := range b.written {
		if written.Name != "" {
			names = append(names, written.Name)
		}
	}
	return names
}

func (b *builder) planStage(ctx context.Context, index int) (*stage, error) {
	if planned := b.stages[index]; planned != nil {
		return planned, nil
	}
	written := b.written[index]
	for _, command := range written.Commands {
		if err := checkSupported(command); err != nil {
			return nil, located(b.position(command.Location()), err)
		}
	}
	s, err := b.startStage(ctx, index)
	if err != nil {
		return nil, located(b.position(written.Location), err)
	}
	for _, command := range written.Commands {
		at := b.position(command.Location())
		if err := b.planCommand(ctx, s, at, command); err != nil {
			return nil, located(at, err)
		}
	}
	b.stages[index] = s
	b.order = append(b.order, s)
	return s, nil
}

// startStage follows FROM, and the ONBUILD instructions of the base.
func (b *builder) startStage(ctx context.Context, index int) (*stage, error) {
	written := b.written[index]
	at := b.position(written.Location)
	base, err := b.baseOf(ctx, index)
	if err != nil {
		return nil, err
	}
	s := &stage{index: index, base: base, variables: slices.Clone(base.variables), image: &v1.ConfigFile{
		OS: "linux", Architecture: base.image.Architecture, Variant: base.image.Variant,
		Author: base.image.Author, Config: *base.image.Config.DeepCopy(),
	}}
	if _, hasPath := lookup(s.image.Config.Env, "PATH"); !hasPath {
		s.setEnv("PATH", defaultPath)
	}
	s.image.Config.OnBuild = nil
	for _, trigger := range base.image.Config.OnBuild {
		command, err := parseTrigger(trigger)
		if err != nil {
			return nil, mistakef("the base's ONBUILD %s is not valid: %v", summary(trigger), err)
		}
		if err := checkSupported(command); err != nil {
			return nil, err
		}
		if err := b.planCommand(ctx, s, at, command); err != nil {
			return nil, err
		}
	}
	return s, nil
}

func (b *builder) baseOf(ctx context.Context, index int) (*stage, error) {
	written := b.written[index]
	name, err := b.expand(written.BaseName, b.globals)
	if err != nil {
		return nil, err
	}
	if name == "" {
		return nil, mistakef("%s is empty; give it a value with ARG before the first FROM", written.BaseName)
	}
	if earlier, isStage := instructions.HasStage(b.written[:index], name); isStage {
		return b.planStage(ctx, earlier)
	}
	platform, err := b.expand(written.Platform, b.globals)
	if err != nil {
		return nil, err
	}
	parts := strings.Split(cmp.Or(platform, "linux"), "/")
	switch {
	case len(parts) == 1 && parts[0] == "linux":
		parts = append(parts, b.Architecture)
	case len(parts) == 1 && parts[0] != "windows":
		parts = []string{"linux", parts[0]}
	case parts[0] != "linux":
		return nil, unsupported("the platform " + platform)
	}
	return b.imageStage(ctx, b.position(written.Location), name, cmp.Or(architectureAliases[parts[1]], parts[1]))
}

var architectureAliases = map[string]string{"x86_64": "amd64", "aarch64": "arm64"}

// from returns the stage or image that a --from in the stage s names.
func (b *builder) from(ctx context.Context, s *stage, at input.Position, name string) (*stage, error) {
	index, isStage := instructions.HasStage(b.written, name)
	if number, err := strconv.Atoi(name); err == nil {
		index, isStage = number, true
	}
	switch {
	case !isStage:
		return b.imageStage(ctx, at, name, b.Architecture)
	case index < 0 || index >= s.index:
		return nil, mistakef("there is no stage %s before this one", name)
	}
	return b.planStage(ctx, index)
}

func (b *builder) imageStage(ctx context.Context, at input.Position, name, architecture string) (*stage, error) {
	if name == "scratch" {
		return &stage{image: &v1.ConfigFile{Architecture: architecture, Config: v1.Config{WorkingDir: "/"}}}, nil
	}
	if _, err := reference.ParseAnyReference(name); err != nil {
		return nil, mistakef("%q is neither an earlier stage nor an image's name: %v", name, err)
	}
	image := b.images[[2]string{name, architecture}]
	if image == nil {
		b.announce(at, "the image "+name)
		var err error
		if image, err = b.Image(ctx, name, architecture); err != nil {
			return nil, b.withStageHint(name, err)
		}
		image.Architecture = cmp.Or(image.Architecture, architecture)
		b.images[[2]string{name, architecture}] = image
	}
	return &stage{image: image, variables: image.Config.Env, layers: image.RootFS.DiffIDs}, nil
}

// withStageHint is for a misspelt stage, which is taken for an image.
func (b *builder) withStageHint(name string, err error) error {
	if near, isNear := input.Nearest(name, b.stageNames()); isNear && near != name && !strings.ContainsAny(name, ":/") {
		return fmt.Errorf("%w; did you mean the stage %q?", err, near)
	}
	return err
}

func (b *builder) planCommand(ctx context.Context, s *stage, at input.Position, command instructions.Command) error {
	if declaration, isArg := command.(*instructions.ArgCommand); isArg {
		return b.declare(&s.variables, declaration)
	}
	if err := b.expandCommand(command, s.variables); err != nil {
		return err
	}
	var act action
	var err error
	switch c := command.(type) {
	case *instructions.RunCommand:
		act, err = b.planRun(ctx, s, at, c)
	case *instructions.CopyCommand:
		act, err = b.planCopy(ctx, s, at, c)
	case *instructions.AddCommand:
		act, err = b.planAdd(s, c)
	case *instructions.WorkdirCommand:
		act = b.planWorkdir(s, c)
	default:
		return b.configure(s, command)
	}
	s.steps = append(s.steps, step{at: at, text: summary(command), action: act})
	return err
}

// checkSupported refuses what it can without knowing any variable, and so before the stage's base is pulled.
func checkSupported(command instructions.Command) error {
	switch c := command.(type) {
	case *instructions.RunCommand:
		return checkRun(c)
	case *instructions.AddCommand:
		return checkAdd(c)
	}
	return nil
}

// canRun reports whether this machine can run a stage's programs.
func (s *stage) canRun() bool { return s.image.Architecture == runtime.GOARCH }
