package recipe

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/seatrial/seatrial/internal/sys/loadaware"
	"github.com/seatrial/seatrial/internal/sys/process"
)

// Even with --dry-run, make runs each $(shell …) and each line with $(MAKE) or a plus sign.
// So it gets this as its shell, which hands the command to us and prints our answer.
const proxyShell = `for command do :; done
[ "$command" = ` + environmentTarget + ` ] && exec /usr/bin/env
printf '%s\0%s\0' "$PWD" "$command" >&3
IFS= read -r answer <&4
printf '%b\n' "$answer"
`

const (
	// environmentTarget prints the variables that a Makefile exports.
	environmentTarget = "seatrial-environment"
	extraMakefile     = environmentTarget + ":\n\t+@" + environmentTarget + "\n"
	makeTimeout       = time.Minute
	maxMakeDepth      = 4
)

// bypassesShell matches what lets a Makefile change files without that shell.
var bypassesShell = regexp.MustCompile(`override\s+SHELL|\$[({]file\s+>`)

// makeCall is a run of make.
type makeCall struct {
	dir  string
	file string
	env  map[string]string
	// args are targets, assignments and flags.
	args []string
}

// runMake returns what a dry run prints, also when it fails.
func (r *Reader) runMake(ctx context.Context, call makeCall) (string, error) {
	if found := bypassesShell.FindString(r.Text(r.resolve(call.dir, call.file))); found != "" {
		return "", fmt.Errorf("with its `%s`, even a dry run could change files", found)
	}
	folder, err := os.MkdirTemp("", "seatrial-make-")
	if err != nil {
		return "", err
	}
	defer func() { _ = os.RemoveAll(folder) }()
	shell, extra := filepath.Join(folder, "shell"), filepath.Join(folder, "extra.mk")
	if err := os.WriteFile(shell, []byte(proxyShell), 0o600); err != nil {
		return "", err
	}
	if err := os.WriteFile(extra, []byte(extraMakefile), 0o600); err != nil {
		return "", err
	}
	args := []string{"--dry-run", "--no-builtin-rules", "--no-print-directory", "--keep-going", "-f", call.file, "-f", extra}
	cmd := exec.Command("make", slices.Concat(args, call.args, []string{"SHELL=/bin/sh " + shell})...)
	// The user's own variables stay out, since they may be secrets. The PATH is empty in case an included file overrides SHELL.
	cmd.Env = append(pairs(call.env), "LC_ALL=C", "HOME="+os.Getenv("HOME"), "PATH="+folder, "KUBECONFIG="+os.DevNull)
	var stdout, stderr bytes.Buffer
	cmd.Dir, cmd.Stdout, cmd.Stderr = r.abs(call.dir), &stdout, &stderr

	ctx, cancel := loadaware.WithTimeout(ctx, makeTimeout)
	defer cancel()
	if err := r.runAnswering(ctx, cmd); err != nil {
		lines := strings.Split(strings.TrimSpace(stderr.String()), "\n")
		if last := lines[len(lines)-1]; last != "" {
			err = errors.New(shown(last))
		}
		return stdout.String(), err
	}
	return stdout.String(), nil
}

// runAnswering runs make, and answers its shell until it ends.
func (r *Reader) runAnswering(ctx context.Context, cmd *exec.Cmd) error {
	questions, theirQuestions, err := os.Pipe()
	if err != nil {
		return err
	}
	defer func() { _ = questions.Close() }()
	theirAnswers, answers, err := os.Pipe()
	if err != nil {
		return errors.Join(err, theirQuestions.Close())
	}
	defer func() { _ = answers.Close() }()
	cmd.ExtraFiles = []*os.File{theirQuestions, theirAnswers}
	ended := make(chan error, 1)
	go func() {
		err := process.Run(ctx, cmd)
		ended <- errors.Join(err, theirQuestions.Close(), theirAnswers.Close())
	}()
	reader, oneLine := bufio.NewReader(questions), strings.NewReplacer(`\`, `\\`, "\n", `\n`)
	for {
		dir, _ := reader.ReadString(0)
		command, err := reader.ReadString(0)
		if err != nil {
			return <-ended
		}
		answer := r.answer(ctx, strings.TrimSuffix(dir, "\x00"), strings.TrimSuffix(command, "\x00"))
		_, _ = fmt.Fprintln(answers, oneLine.Replace(answer))
	}
}

// answer returns the output of a $(shell …), if it only reads.
func (r *Reader) answer(ctx context.Context, dir, command string) string {
	key := dir + "\x00" + command
	if answer, isCached := r.answers[key]; isCached {
		return answer
	}
	var output lockedBuffer
	answer := unknown
	if notRun := r.dryRunScript(ctx, script{text: command, dir: dir}, &output); len(notRun) == 0 {
		answer = strings.TrimRight(output.String(), "\n")
	}
	r.answers[key] = answer
	return answer
}

// dryRunMake returns the commands that a call would run, with those of the calls that it makes in turn.
func (r *Reader) dryRunMake(ctx context.Context, call makeCall, depth int) []Command {
	// One broken prerequisite need not hide the other commands.
	output, _ := r.runMake(ctx, call)
	env := map[string]string{}
	maps.Copy(env, r.makefile(ctx, call.dir, call.file).exported)
	maps.Copy(env, call.env)
	for _, word := range call.args {
		if name, value, _ := strings.Cut(word, "="); assignment.MatchString(word) && !strings.HasPrefix(word, "-") {
			env[name] = value
		}
	}
	var commands []Command
	for _, line := range logicalLines(output) {
		key := fmt.Sprint(call.dir, "\x00", line, "\x00", env)
		if _, isCached := r.traces[key]; !isCached {
			r.traces[key] = r.dryRunScript(ctx, script{text: line, dir: call.dir, env: env}, io.Discard)
		}
		commands = append(commands, r.traces[key]...)
	}
	if !slices.Contains(call.args, "--always-make") {
		return commands
	}
	return r.followMake(ctx, commands, depth+1)
}

// logicalLines keeps together the lines that end in a backslash.
func logicalLines(output string) []string {
	var lines []string
	pending := ""
	for line := range strings.Lines(strings.ReplaceAll(output, "\r\n", "\n")) {
		pending += line
		if !strings.HasSuffix(line, "\\\n") {
			lines = append(lines, pending)
			pending = ""
		}
	}
	return lines
}

// followMake replaces each call of make with the commands that it would run.
func (r *Reader) followMake(ctx context.Context, commands []Command, depth int) []Command {
	var followed []Command
	for _, c := range commands {
		if c.Program != "make" || depth > maxMakeDepth {
			followed = append(followed, c)
			continue
		}
		parsed := parseArguments(c.Args, "C", "directory", "f", "file")
		call := makeCall{dir: r.resolve(c.Dir, parsed.last("C", "directory")), file: parsed.last("f", "file"), env: c.Env}
		if call.file == "" {
			call.file = r.makefileIn(call.dir)
		}
		if call.file == "" || !r.has(call.dir) {
			continue
		}
		call.args = append([]string{"--always-make"}, parsed.words...)
		followed = append(followed, r.dryRunMake(ctx, call, depth)...)
	}
	return followed
}

// lockedBuffer takes the output of a script's background jobs too.
type lockedBuffer struct {
	mutex  sync.Mutex
	buffer bytes.Buffer
}

func (b *lockedBuffer) Write(data []byte) (int, error) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	return b.buffer.Write(data)
}

func (b *lockedBuffer) String() string {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	return b.buffer.String()
}
