package recipe

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/interp"
	"mvdan.cc/sh/v3/syntax"

	"github.com/seatrial/seatrial/internal/sys/loadaware"
)

// These limits end a script that waits for something that never happens in a dry run.
const (
	maxCalls       = 2000
	scriptTimeout  = 20 * time.Second
	maxScriptDepth = 4
)

// scriptVariable holds the name of the script that runs.
const scriptVariable = "SEATRIAL_SCRIPT"

var (
	shellShebang = regexp.MustCompile(`^#!.*\b(ba|da|k)?sh\b`)
	ownName      = regexp.MustCompile(`((?:dirname|readlink|realpath)[^\n$]*)(\$0|\$\{0\}|\$\{?BASH_SOURCE(\[0\])?\}?)`)
	toolVariable = regexp.MustCompile(`^(PATH|HOME|XDG_\w+_HOME|GO(ROOT|PATH|MODCACHE|CACHE|ENV))=`)
)

// script is shell code with the place that it runs in.
type script struct {
	text string
	dir  string
	env  map[string]string
	args []string
	// hostPath turns a path in a container into the repository's, for a Dockerfile's RUN.
	hostPath func(string) string
	depth    int
}

// dryRun is one run of a script. The parts of a pipeline use it at once.
type dryRun struct {
	reader *Reader
	script script
	file   *syntax.File
	calls  atomic.Int32

	mutex sync.Mutex
	seen  []seenCommands
}

type seenCommands struct {
	offset   uint
	commands []Command
}

// dryRunScript returns the commands of a script that were not run, in the order that they are
// written. It goes into the repository's own scripts. A script that does not parse has none.
func (r *Reader) dryRunScript(ctx context.Context, s script, stdout io.Writer) []Command {
	file, err := syntax.NewParser().Parse(strings.NewReader(strings.ReplaceAll(s.text, "\r\n", "\n")), "script")
	if err != nil {
		return nil
	}
	run := &dryRun{reader: r, script: s, file: file}
	runner, err := interp.New(
		interp.Dir(r.abs(s.dir)),
		interp.Env(expand.ListEnviron(append(pairs(s.env), "PATH="+os.Getenv("PATH"), "HOME="+os.Getenv("HOME"))...)),
		interp.Params(append([]string{"--"}, s.args...)...),
		interp.StdIO(nil, stdout, io.Discard),
		interp.CallHandler(run.call),
		interp.OpenHandler(openForReading),
		interp.ExecHandlers(func(interp.ExecHandlerFunc) interp.ExecHandlerFunc { return run.exec }),
	)
	if err != nil {
		return nil
	}
	ctx, cancel := loadaware.WithTimeout(ctx, scriptTimeout)
	defer cancel()
	// A script may well fail here. What it did until then still counts.
	_ = runner.Run(ctx, file)
	return run.commands()
}

func pairs(env map[string]string) []string {
	var list []string
	for _, name := range slices.Sorted(maps.Keys(env)) {
		list = append(list, name+"="+env[name])
	}
	return list
}

func (d *dryRun) commands() []Command {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	slices.SortStableFunc(d.seen, func(a, b seenCommands) int { return int(a.offset) - int(b.offset) })
	var commands []Command
	for _, seen := range d.seen {
		commands = append(commands, seen.commands...)
	}
	return commands
}

func (d *dryRun) call(_ context.Context, words []string) ([]string, error) {
	if d.calls.Add(1) > maxCalls {
		return nil, errors.New("the script does not end")
	}
	if d.script.hostPath != nil {
		for i := 1; i < len(words); i++ {
			words[i] = d.script.hostPath(words[i])
		}
	}
	// The tools that a script checks for need not be installed to read it.
	if len(words) == 3 && words[0] == "command" && words[1] == "-v" {
		return []string{"echo", words[2]}, nil
	}
	return words, nil
}

func (d *dryRun) exec(ctx context.Context, words []string) error {
	shell := interp.HandlerCtx(ctx)
	c := newCommand(words, exported(shell.Env), d.reader.resolve(".", shell.Dir))
	c.Inline = d.inlineVariables(shell.Pos)
	if onlyReads(c) {
		return runReadOnly(ctx, c, shell)
	}
	commands := []Command{c}
	if inner, isScript := d.innerScript(c); isScript {
		commands = d.reader.dryRunScript(ctx, inner, shell.Stdout)
	} else {
		_, _ = fmt.Fprintln(shell.Stdout, unknown)
	}
	d.mutex.Lock()
	defer d.mutex.Unlock()
	d.seen = append(d.seen, seenCommands{shell.Pos.Offset(), commands})
	return nil
}

func exported(env expand.Environ) map[string]string {
	variables := map[string]string{}
	for name, variable := range env.Each {
		if variable.Exported && variable.IsSet() && name != "PATH" && name != "HOME" {
			variables[name] = variable.String()
		}
	}
	return variables
}

// inlineVariables returns the names that are assigned in front of the command at a position.
func (d *dryRun) inlineVariables(at syntax.Pos) []string {
	var names []string
	for node := range syntax.Preorder(d.file) {
		call, isCall := node.(*syntax.CallExpr)
		if !isCall || len(call.Args) == 0 || call.Pos() != at && call.Args[0].Pos() != at {
			continue
		}
		for _, assigned := range call.Assigns {
			names = append(names, assigned.Name.Value)
		}
	}
	return names
}

// innerScript returns the shell code that a command runs, if it is in the repository or in the command.
func (d *dryRun) innerScript(c Command) (script, bool) {
	inner := script{dir: c.Dir, env: c.Env, hostPath: d.script.hostPath, depth: d.script.depth + 1}
	if inner.depth > maxScriptDepth {
		return inner, false
	}
	name, args, isShell := c.Path, c.Args, c.Program == "sh" || c.Program == "bash"
	if isShell {
		first := slices.IndexFunc(args, func(word string) bool { return !strings.HasPrefix(word, "-") })
		if first < 0 {
			return inner, false
		}
		if first > 0 && strings.HasSuffix(args[first-1], "c") {
			inner.text = args[first]
			return inner, true
		}
		name, args = args[first], args[first+1:]
	} else if !strings.Contains(name, "/") || path.Ext(name) != ".sh" && strings.Contains(name, "bin/") {
		return inner, false
	}
	file := d.reader.resolve(c.Dir, name)
	if !d.reader.has(file) {
		return inner, false
	}
	text := d.reader.Text(file)
	// Scripts find the repository through their own name, which the interpreter keeps for itself.
	inner.text = ownName.ReplaceAllString(text, "${1}$${"+scriptVariable+"}")
	inner.env, inner.args = maps.Clone(c.Env), args
	inner.env[scriptVariable] = d.reader.abs(file)
	return inner, isShell || path.Ext(name) == ".sh" || shellShebang.MatchString(text)
}

func runReadOnly(ctx context.Context, c Command, shell interp.HandlerContext) error {
	cmd := exec.CommandContext(ctx, c.Program, c.Args...)
	cmd.Dir, cmd.Stdin, cmd.Stdout = shell.Dir, shell.Stdin, shell.Stdout
	// The user's other variables stay out, since they may be secrets.
	cmd.Env = slices.DeleteFunc(os.Environ(), func(variable string) bool { return !toolVariable.MatchString(variable) })
	cmd.Env = append(cmd.Env, "GOPROXY=off", "GOTOOLCHAIN=local", "GIT_OPTIONAL_LOCKS=0", "GIT_NO_LAZY_FETCH=1")
	if err := cmd.Run(); err != nil {
		return interp.ExitStatus(1)
	}
	return nil
}

// openForReading opens /dev/null in the place of any file that a script writes.
func openForReading(ctx context.Context, name string, flags int, mode os.FileMode) (io.ReadWriteCloser, error) {
	// Bash-like names such as /dev/tty and /dev/stdin must not reach the user's terminal.
	if flags != os.O_RDONLY || strings.HasPrefix(name, "/dev/") {
		return os.OpenFile(os.DevNull, os.O_RDWR, 0)
	}
	return interp.DefaultOpenHandler()(ctx, name, flags, mode)
}
