package env

import (
	"context"
	"fmt"
	"strings"

	"github.com/seatrial/seatrial/internal/config"
	"github.com/seatrial/seatrial/internal/event"
	"github.com/seatrial/seatrial/internal/input"
	"github.com/seatrial/seatrial/internal/install"
	"github.com/seatrial/seatrial/internal/process"
)

// project is all that can be known without a cluster.
type project struct {
	*config.Config
	plan install.Plan
}

func loadProject(ctx context.Context, dir string, emit event.Sink) (*project, error) {
	settings, err := config.Load(dir)
	if err != nil {
		return nil, err
	}
	for _, command := range settings.Prepare {
		if err := prepare(ctx, settings.Dir, command, emit); err != nil {
			return nil, err
		}
	}
	if err := settings.CheckPaths(); err != nil {
		return nil, err
	}
	plan, err := install.Render(settings)
	return &project{Config: settings, plan: plan}, err
}

// blame gives its place to a setting that only the cluster could find wrong.
func (p *project) blame(err error) error {
	for key, at := range p.ClusterAt {
		if _, problem, found := strings.Cut(err.Error(), key+": "); found {
			return input.Errorf(at, "%q: %s", key, problem)
		}
	}
	return err
}

func prepare(ctx context.Context, dir string, command config.Command, emit event.Sink) error {
	return emit.Step("prepare "+command.Script, func() (string, error) {
		output := emit.Lines("prepare")
		defer func() { _ = output.Close() }()
		cmd := process.Shell(command.Script)
		cmd.Dir, cmd.Stdout, cmd.Stderr = dir, output, output
		if err := process.Run(ctx, cmd); err != nil {
			return "", fmt.Errorf("%s: the prepare command failed: %w", command.At, err)
		}
		return "", nil
	})
}
