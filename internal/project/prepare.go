package project

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/project/config"
	"github.com/seatrial/seatrial/internal/project/input"
	"github.com/seatrial/seatrial/internal/sys/process"
)

// RunPrepare runs the `prepare` commands that this command has not run yet. Since they
// may generate what seatrial.yaml names, it then checks that those paths exist.
func (p *Project) RunPrepare(ctx context.Context, cache string, emit event.Sink) error {
	p.done.preparing.Lock()
	defer p.done.preparing.Unlock()
	emit = emit.Masking(p.secrets().Mask)
	for _, command := range p.Prepare {
		if p.done.prepared[command.Script] {
			continue
		}
		if err := p.prepare(ctx, command, cache, emit); err != nil {
			return err
		}
	}
	// Marked only now, so that a command which is listed twice runs twice.
	for _, command := range p.Prepare {
		p.done.prepared[command.Script] = true
	}
	return p.CheckPaths()
}

// prepare skips a command whose inputs are as they were both before and after an earlier run. A run that has
// changed them proves nothing, since the user may have saved a file meanwhile.
func (p *Project) prepare(ctx context.Context, command config.Command, cache string, emit event.Sink) error {
	before := p.fingerprintInputs(command)
	record := filepath.Join(cache, "prepare", "v1", hashOf(p.Dir, command.Script)[:32])
	if settled, err := os.ReadFile(record); err == nil && before != "" && string(settled) == before {
		emit.Unchanged("prepare " + command.Script)
		return nil
	}
	_ = os.Remove(record) // A run that fails may leave anything.
	if err := p.RunCommand(ctx, "prepare", command, append(os.Environ(), Assignments(p.Variables)...), emit); err != nil {
		return err
	}
	switch after := p.fingerprintInputs(command); {
	case after == "" && len(command.Inputs) > 0:
		const text = `no file matches "inputs", so the command runs each time`
		emit(event.Warning{Text: text, File: input.Display(command.At.File), Line: command.At.Line})
	case after != "" && after == before:
		// Without the record, the command only runs again.
		_ = os.MkdirAll(filepath.Dir(record), 0o700)
		_ = os.WriteFile(record, []byte(after), 0o600)
	}
	return nil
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
