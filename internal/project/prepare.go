package project

import (
	"context"
	"fmt"
	"os"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/project/config"
	"github.com/seatrial/seatrial/internal/sys/process"
)

// RunPrepare runs the `prepare` commands that this command has not run yet. Since they
// may generate what seatrial.yaml names, it then checks that those paths exist.
func (p *Project) RunPrepare(ctx context.Context, emit event.Sink) error {
	emit = emit.Masking(p.secrets().Mask)
	environ := append(os.Environ(), Assignments(p.Variables)...)
	for _, command := range p.Prepare {
		if p.done.prepared[command.Script] {
			continue
		}
		if err := p.RunCommand(ctx, "prepare", command, environ, emit); err != nil {
			return err
		}
	}
	// Marked only now, so that a command which is listed twice runs twice.
	for _, command := range p.Prepare {
		p.done.prepared[command.Script] = true
	}
	return p.CheckPaths()
}

// RunCommand runs a command of seatrial.yaml in the project's folder. The key is the one that it stands under.
func (p *Project) RunCommand(ctx context.Context, key string, command config.Command, environ []string, emit event.Sink) error {
	err := emit.Step(key+" "+command.Script, func() (string, error) {
		output := emit.Lines(key)
		defer func() { _ = output.Close() }()
		cmd := process.Script(environ, command.Shell, command.Script)
		cmd.Dir = p.Dir
		cmd.Stdout, cmd.Stderr = output, output
		return "", process.Run(ctx, cmd)
	})
	if err != nil {
		return fmt.Errorf("%s: the %s command failed: %w", command.At, key, err)
	}
	return nil
}
