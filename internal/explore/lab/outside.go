package lab

import (
	"bytes"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/seatrial/seatrial/internal/project/input"
	"github.com/seatrial/seatrial/internal/sys/loadaware"
	"github.com/seatrial/seatrial/internal/sys/process"
)

const outsideTimeout = time.Minute

func (l *Lab) hasOutside() bool { return l.project.Explore.State.Script != "" }

// readOutside returns what the project's command prints of the state outside the cluster. It is nil if there is no command.
func (r *run) readOutside(ctx context.Context) (any, error) {
	if !r.hasOutside() {
		return nil, nil
	}
	if r.variables == nil {
		variables, err := r.env.TestEnv(context.WithoutCancel(ctx), "")
		if err != nil {
			return nil, err
		}
		r.variables = variables
	}
	command := r.project.Explore.State
	var stdout, stderr bytes.Buffer
	cmd := process.Script(append(slices.Clone(r.variables), "NAMESPACE="+r.script.Steps.Namespace()), nil, command.Script)
	cmd.Dir, cmd.Stdout, cmd.Stderr = r.project.Dir, &stdout, &stderr
	limited, cancel := loadaware.WithTimeout(ctx, outsideTimeout)
	defer cancel()
	err := process.Run(limited, cmd)
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	if err != nil {
		return nil, input.Errorf(command.At, "the state command failed: %v\n%s", err, strings.TrimSpace(stderr.String()))
	}
	return decodeOutside(command.At, stdout.Bytes())
}

func decodeOutside(at input.Position, output []byte) (any, error) {
	documents, err := input.ParseYAML("its output", output)
	if err != nil {
		return nil, input.Errorf(at, "the state command must print YAML or JSON: %v", err)
	}
	var values []any
	for _, document := range documents {
		value, err := document.Value()
		if err != nil {
			return nil, input.Errorf(at, "the state command must print YAML or JSON: %v", err)
		}
		values = append(values, value)
	}
	switch len(values) {
	case 0:
		return map[string]any{}, nil
	case 1:
		return values[0], nil
	}
	return values, nil
}

// checkOutside fails if the state outside the cluster is not what it was.
func (r *run) checkOutside(ctx context.Context) error {
	if !r.hasOutside() {
		return nil
	}
	outside, err := r.readOutside(ctx)
	if err != nil {
		return err
	}
	if !maps.Equal(r.world.State(outside).Outside, r.outsideBefore[r.script.Steps.Namespace()]) {
		return ErrSpoilt
	}
	return nil
}

// rememberOutside reads the state outside the cluster before a namespace is first used.
func (r *run) rememberOutside(ctx context.Context) error {
	if _, known := r.outsideBefore[r.script.Steps.Namespace()]; known || !r.hasOutside() {
		return nil
	}
	outside, err := r.readOutside(ctx)
	if err != nil {
		return err
	}
	r.outsideBefore[r.script.Steps.Namespace()] = r.world.State(outside).Outside
	return nil
}
