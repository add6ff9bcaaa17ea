package chainsaw

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/seatrial/seatrial/internal/process"
	"github.com/seatrial/seatrial/internal/suite"
	"github.com/seatrial/seatrial/internal/suite/chainsaw/spec"
)

const shownOutputLines = 20

// execute runs a script or command.
func (a *action) execute(ctx context.Context) (map[string]any, error) {
	cmd, err := a.command(ctx)
	if err != nil {
		return nil, err
	}
	// A group of its own, so that a time-out spares what earlier scripts started.
	group, err := process.NewGroup()
	if err != nil {
		return nil, err
	}
	a.processes = append(a.processes, group)
	var stdout, stderr bytes.Buffer
	var both suite.Tail
	cmd.Stdout, cmd.Stderr = io.MultiWriter(&stdout, &both), io.MultiWriter(&stderr, &both)
	exit := group.Run(ctx, cmd)
	var shown []string
	if !a.op.Exec.HideOutput {
		_, _ = io.WriteString(&a.output, both.String())
		shown = lastLines(both.String())
	}

	s := a.bindError(exit).bind("stdout", stdout.String()).bind("stderr", stderr.String())
	outcome := a.describeExit(exit)
	if check := a.op.Exec.Check; check.Absent() && exit != nil {
		return nil, problem(outcome, shown...)
	} else if !check.Absent() {
		if passed, _ := s.Matches(ctx, check, nil); !passed {
			return nil, errors.Join(a.mismatch("the check does not hold", s.Explain(check, nil)), problem(outcome, shown...))
		}
	}
	return s.outputs(ctx, a.op.Outputs, nil)
}

func (a *action) describeExit(exit error) string {
	switch {
	case exit == nil:
		return fmt.Sprintf("the %s succeeded", a.op.Verb)
	case errors.Is(exit, errTimedOut):
		return fmt.Sprintf(`the %s did not end within %s and was killed; raise its "timeout" if it needs longer`, a.op.Verb, a.timeout(a.op))
	}
	return fmt.Sprintf("the %s failed: %v", a.op.Verb, exit)
}

func (a *action) command(ctx context.Context) (*exec.Cmd, error) {
	own := map[string]string{"NAMESPACE": a.namespace}
	for _, variable := range a.op.Exec.Env {
		name, value, err := a.resolve(ctx, variable, nil)
		if err != nil {
			return nil, err
		}
		text, isText := value.(string)
		if !isText {
			return nil, fmt.Errorf("%s: the variable %s must be text; wrap its expression in to_string()", variable.At, name)
		}
		own[name] = text
	}
	env := a.target.EnvWith(own)
	args := a.op.Exec.Args
	if a.op.Verb == spec.Command {
		args = expandVariables(args, env)
	}
	dir := a.op.Exec.WorkDir
	if !filepath.IsAbs(dir) {
		dir = filepath.Join(a.test.Dir, dir)
	}
	if _, err := os.Stat(dir); err != nil {
		return nil, fmt.Errorf(`cannot run in "workDir": %w`, err)
	}
	cmd := process.Command(env, a.op.Exec.Program, args...)
	cmd.Dir = dir
	return cmd, nil
}

// expandVariables leaves an unknown $NAME as it is, and reads $$ as $.
func expandVariables(args, env []string) []string {
	expanded := make([]string, len(args))
	for i, arg := range args {
		expanded[i] = os.Expand(arg, func(name string) string {
			if value, found := process.Lookup(env, name); found {
				return value
			}
			return "$" + strings.TrimPrefix(name, "$")
		})
	}
	return expanded
}

func lastLines(output string) []string {
	if output = strings.TrimSpace(output); output == "" {
		return nil
	}
	lines := strings.Split(output, "\n")
	return lines[max(0, len(lines)-shownOutputLines):]
}
