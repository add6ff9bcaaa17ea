package chainsaw

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/seatrial/seatrial/internal/kube/diagnose"
	"github.com/seatrial/seatrial/internal/suite"
	"github.com/seatrial/seatrial/internal/suite/chainsaw/spec"
	"github.com/seatrial/seatrial/internal/sys/process"
)

const (
	shownOutputLines = 20
	// contextName is what scripts written for Chainsaw find in their kubeconfig.
	contextName = "chainsaw"
)

// execute runs a program, checks its outcome and returns the operation's outputs.
func (a *action) execute(ctx context.Context, program spec.Exec) (map[string]any, error) {
	a.failureContext.Command = strings.Join(program.Args, " ")
	cmd, err := a.command(ctx, program)
	if err != nil {
		return nil, err
	}
	// Its own process group keeps a time-out from killing what earlier scripts started.
	group, err := process.NewGroup()
	if err != nil {
		return nil, err
	}
	a.releases = append(a.releases, group.Kill)
	stdout, stderr := &stream{name: "stdout"}, &stream{name: "stderr"}
	var both suite.Tail
	cmd.Stdout, cmd.Stderr = io.MultiWriter(stdout, &both), io.MultiWriter(stderr, &both)
	outputStillOpen, exit := group.RunToEndOfOutput(ctx, cmd)
	if outputStillOpen && exit == nil && errors.Is(context.Cause(ctx), errTimedOut) {
		a.warn(a.op.At, "what the %s left in the background held its output until the time-out; redirect that to go on at once", a.op.Verb)
	}
	var shown []string
	if !program.HideOutput {
		a.keepOutput(ctx, both.String())
		shown = diagnose.LastLines(both.String(), shownOutputLines)
	}

	outputs, err := a.judge(ctx, program, ending{exit: exit, stdout: stdout, stderr: stderr, shown: shown})
	if incomplete := errors.Join(stdout.incomplete(), stderr.incomplete()); incomplete != nil {
		return nil, incomplete
	}
	return outputs, err
}

// ending is how a program ended, and what it wrote.
type ending struct {
	exit           error
	stdout, stderr *stream
	// shown are the lines of output that a failure shows.
	shown []string
}

// judge applies a program's check, and returns the operation's outputs.
func (a *action) judge(ctx context.Context, program spec.Exec, end ending) (map[string]any, error) {
	outcome := detailedError(a.describeExit(end.exit), end.shown...)
	timedOut := errors.Is(end.exit, errTimedOut)
	var exitText any
	if timedOut {
		exitText = "signal: killed" // as a check written for Chainsaw expects
	} else if end.exit != nil {
		exitText = end.exit.Error()
	}
	exitWasRead := false
	s := end.stdout.bindTo(end.stderr.bindTo(a.scope)).bindLazily("error", func() any {
		exitWasRead = true
		return exitText
	})
	if program.Check.Absent() {
		if end.exit != nil {
			return nil, outcome
		}
		return s.outputs(ctx, a.op.Outputs, nil)
	}
	if passed, _ := s.Matches(ctx, program.Check, nil); !passed {
		a.target.SyncSecrets(context.WithoutCancel(ctx))
		return nil, errors.Join(mismatchError("the check does not hold", s.Explain(program.Check, nil)), outcome)
	}
	// A check of $stderr is usually about a failure that the test expects.
	if end.exit != nil && !exitWasRead && (timedOut || !end.stderr.wasRead()) {
		a.warn(a.op.At, "its check passed without looking at $error, although %s", a.describeExit(end.exit))
	}
	a.warnOfEmptyLoops(s, program.Check, nil)
	return s.outputs(ctx, a.op.Outputs, nil)
}

func (a *action) keepOutput(ctx context.Context, output string) {
	if output == "" {
		return
	}
	output = strings.TrimSuffix(output, "\n") + "\n"
	_, _ = io.WriteString(&a.output, output)
	if a.options.Verbose {
		a.target.SyncSecrets(ctx)
		_, _ = io.WriteString(a.emit.Lines(a.result.Name), a.Secrets.Mask(output))
	}
}

func (a *action) describeExit(exit error) string {
	what := string(a.op.Verb)
	if a.op.Kubectl != nil {
		what = strconv.Quote(what) + " of " + a.object.GetKind()
	}
	switch {
	case exit == nil:
		return fmt.Sprintf("the %s succeeded", what)
	case errors.Is(exit, errTimedOut):
		return fmt.Sprintf(`the %s did not end within %s and was killed; raise its "timeout" if it needs longer`, what, a.timeout(a.op))
	}
	return fmt.Sprintf("the %s failed: %v", what, exit)
}

// environment returns the variables of a script or command.
func (a *action) environment(ctx context.Context, program spec.Exec) ([]string, error) {
	own := map[string]string{"NAMESPACE": a.result.Namespace}
	for _, variable := range program.Env {
		name, value, err := a.resolve(ctx, variable, nil)
		if err != nil {
			return nil, err
		}
		text, isText := value.(string)
		if printable, ok := value.(fmt.Stringer); ok {
			text, isText = printable.String(), true
		}
		if !isText {
			return nil, fmt.Errorf("%s: the variable %s must be text; wrap its expression in to_string()", variable.At, name)
		}
		own[name] = text
	}
	kubeconfig, err := a.writeKubeconfig()
	if err != nil {
		return nil, fmt.Errorf("cannot write a kubeconfig for the %s: %w", a.op.Verb, err)
	}
	own["KUBECONFIG"] = kubeconfig
	target := a.target
	target.Env = slices.Concat(target.Env, a.cluster.env)
	return target.EnvWith(own), nil
}

func (a *action) command(ctx context.Context, program spec.Exec) (*exec.Cmd, error) {
	env, err := a.environment(ctx, program)
	if err != nil {
		return nil, err
	}
	args := program.Args
	if a.op.Verb != spec.Script {
		args = expandVariables(args, env)
	}
	dir := program.WorkDir
	if !filepath.IsAbs(dir) {
		dir = filepath.Join(a.test.Dir, dir)
	}
	if _, err := os.Stat(dir); err != nil {
		return nil, fmt.Errorf(`cannot run in "workDir": %w`, err)
	}
	cmd := process.Command(env, program.Program, args...)
	if cmd.Err != nil {
		// Chainsaw finds the program on its own PATH, whatever PATH the operation gives to it.
		cmd = process.Command(a.target.Env, program.Program, args...)
		cmd.Env = env
	}
	cmd.Dir = dir
	return cmd, nil
}

// writeKubeconfig makes one for each program, so that none sees another's changes.
func (a *action) writeKubeconfig() (string, error) {
	content, err := a.cluster.Kubeconfig(contextName)
	if err != nil {
		return "", err
	}
	file, err := os.CreateTemp(a.target.Scratch, "kubeconfig-")
	if err != nil {
		return "", err
	}
	a.releases = append(a.releases, func() { _ = os.Remove(file.Name()) })
	_, err = file.Write(content)
	return file.Name(), errors.Join(err, file.Close())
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
