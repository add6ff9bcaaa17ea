package scaffold

import (
	"context"
	"slices"

	"github.com/seatrial/seatrial/internal/scaffold/recipe"
	"github.com/seatrial/seatrial/internal/sys/process"
)

// prepare is what brings the generated files up to date.
type prepare struct {
	// Command runs before each build.
	Command string
	// HasInputs says that it only runs controller-gen, whose inputs are known.
	HasInputs bool
	// Optional is a command that is only suggested, and Why says why.
	Optional, Why string
}

// generators returns the Makefile's generator targets. Their names are common, so most must be seen to run controller-gen.
func (r *repository) generators(ctx context.Context, kustomized bool) []recipe.Generator {
	return slices.DeleteFunc(r.recipe.Generators(ctx), func(generator recipe.Generator) bool {
		return !generator.RunsControllerGen && (generator.Target != "manifests" || !kustomized)
	})
}

func prepareWith(generators []recipe.Generator) prepare {
	isOpaque := func(generator recipe.Generator) bool { return !generator.RunsControllerGen }
	return prepare{Command: makeCommand(generators), HasInputs: !slices.ContainsFunc(generators, isOpaque)}
}

// makeCommand returns nothing if there are no generators.
func makeCommand(generators []recipe.Generator) string {
	if len(generators) == 0 {
		return ""
	}
	command := "make"
	for _, generator := range generators {
		command += " " + generator.Target
	}
	return command
}

// prepareWithCommittedFiles is for a repository that installs as it is. It only suggests the
// generators that need a download or another tool, since they could keep the first test from passing.
func (r *repository) prepareWithCommittedFiles(generators []recipe.Generator) prepare {
	var quick, slow []recipe.Generator
	for _, generator := range generators {
		if generator.Obstacle == "" {
			quick = append(quick, generator)
		} else {
			slow = append(slow, generator)
		}
	}
	p := prepareWith(quick)
	p.Optional = makeCommand(slow)
	if len(slow) > 0 {
		p.Why = slow[0].Obstacle
		r.note("generated files are used as they are; `%s` is commented out under \"prepare\", since %s", p.Optional, p.Why)
	}
	return p
}

func (r *repository) generate(ctx context.Context, command string) error {
	return r.emit.Step("prepare "+command, func() (string, error) {
		output := r.emit.Lines("prepare")
		defer func() { _ = output.Close() }()
		cmd := process.Shell(command)
		cmd.Dir, cmd.Stdout, cmd.Stderr = r.dir, output, output
		return "", process.Run(ctx, cmd)
	})
}
