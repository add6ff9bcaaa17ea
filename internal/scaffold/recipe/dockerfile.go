package recipe

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"path"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"al.essio.dev/pkg/shellescape"
	"github.com/moby/buildkit/frontend/dockerfile/instructions"
	"github.com/moby/buildkit/frontend/dockerfile/linter"
	"github.com/moby/buildkit/frontend/dockerfile/parser"
	"github.com/moby/buildkit/frontend/dockerfile/shell"
)

var (
	// harmlessTools are programs whose RUN commands make no difference to a static Go program.
	harmlessTools = []string{"addgroup", "adduser", "chgrp", "chmod", "chown", "groupadd", "rm", "update-ca-certificates", "useradd"}
	// Every image of a Go program has these.
	providedPackages = regexp.MustCompile(`^(add|install|update|upgrade|clean|all|ca-certificates|tzdata)$`)
	plainWords       = regexp.MustCompile(`^[\w./=:, -]+$`)
)

// dockerBuild is a call of `docker build`.
type dockerBuild struct {
	dockerfile, context, target string
	args                        map[string]string
	// outside are the programs that may have been built before, for the Dockerfile to copy. The likeliest come first.
	outside []GoBuild
	// onRun, if set, is told of each RUN and of the commands that it would start.
	onRun func(text string, commands []Command)
}

// dockerfileReader goes through the stages of one build.
type dockerfileReader struct {
	*Reader
	build  dockerBuild
	lexer  *shell.Lex
	global map[string]string
	stages []*stage
}

// readDockerfile returns what the build's last stage holds.
func (r *Reader) readDockerfile(ctx context.Context, build dockerBuild) (Image, error) {
	parsed, err := parser.Parse(strings.NewReader(r.Text(build.dockerfile)))
	if err != nil {
		return Image{}, err
	}
	stages, globalArgs, err := instructions.Parse(parsed.AST, linter.New(&linter.Config{SkipAll: true}))
	if err != nil {
		return Image{}, err
	}
	if len(stages) == 0 {
		return Image{}, errors.New("it has no FROM")
	}
	d := &dockerfileReader{Reader: r, build: build, lexer: shell.NewLex(parsed.EscapeToken), global: platformArgs()}
	for _, command := range globalArgs {
		d.declare(command.Args, d.global, d.global)
	}
	for _, written := range stages {
		s := d.start(written)
		for _, command := range written.Commands {
			if err := d.follow(ctx, s, command); err != nil {
				return Image{}, fmt.Errorf("line %d: %w", lineOf(command), err)
			}
		}
		d.stages = append(d.stages, s)
		if build.target != "" && strings.EqualFold(s.name, build.target) {
			break
		}
	}
	image := d.stages[len(d.stages)-1].Image
	image.Dockerfile, image.Context, image.From = build.dockerfile, build.context, build.dockerfile
	image.BuildArgs = maps.Clone(build.args)
	maps.DeleteFunc(image.BuildArgs, func(_, value string) bool { return !isKnown(value) })
	if len(d.stages) < len(stages) {
		image.Stage = build.target
	}
	return image, nil
}

func platformArgs() map[string]string {
	args := map[string]string{}
	for _, side := range []string{"BUILD", "TARGET"} {
		args[side+"OS"], args[side+"ARCH"], args[side+"PLATFORM"] = "linux", runtime.GOARCH, "linux/"+runtime.GOARCH
	}
	return args
}

func lineOf(command instructions.Command) int {
	if location := command.Location(); len(location) > 0 {
		return location[0].Start.Line
	}
	return 0
}

// declare sets arguments from the build's own, from their defaults, or from those before the first stage.
func (d *dockerfileReader) declare(declared []instructions.KeyValuePairOptional, args, visible map[string]string) {
	for _, arg := range declared {
		if given, isGiven := d.build.args[arg.Key]; isGiven {
			args[arg.Key] = given
		} else if arg.Value != nil {
			args[arg.Key], _, _ = d.lexer.ProcessWord(*arg.Value, environment(visible))
		} else if global, isGlobal := d.global[arg.Key]; isGlobal {
			args[arg.Key] = global
		}
	}
}

func (d *dockerfileReader) start(written instructions.Stage) *stage {
	base, _, _ := d.lexer.ProcessWord(written.BaseName, environment(d.global))
	if earlier := d.stage(base); earlier != nil {
		return earlier.derive(written.Name)
	}
	return &stage{Image: Image{Base: base, Env: map[string]string{}}, name: written.Name, args: map[string]string{}}
}

// stage returns nil if a name is that of an image.
func (d *dockerfileReader) stage(name string) *stage {
	for i, s := range d.stages {
		if s.name != "" && strings.EqualFold(s.name, name) || strconv.Itoa(i) == name {
			return s
		}
	}
	return nil
}

func (d *dockerfileReader) leaveOut(s *stage, command instructions.Command, format string, args ...any) {
	s.Omitted = append(s.Omitted, fmt.Sprintf("%s:%d ", d.build.dockerfile, lineOf(command))+shown(fmt.Sprintf(format, args...)))
}

func (d *dockerfileReader) follow(ctx context.Context, s *stage, command instructions.Command) error {
	variables := s.variables()
	expand := func(word string) (string, error) {
		expanded, _, err := d.lexer.ProcessWord(word, environment(variables))
		return expanded, err
	}
	if arg, isArg := command.(*instructions.ArgCommand); isArg {
		d.declare(arg.Args, s.args, variables)
		return nil
	}
	if expandable, ok := command.(instructions.SupportsSingleWordExpansion); ok {
		if err := expandable.Expand(expand); err != nil {
			return err
		}
	}
	switch c := command.(type) {
	case *instructions.EnvCommand:
		for _, variable := range c.Env {
			s.Env[variable.Key] = variable.Value
		}
	case *instructions.WorkdirCommand:
		s.WorkingDir = s.inside(c.Path)
	case *instructions.UserCommand:
		s.User = c.User
	case *instructions.EntrypointCommand:
		s.Entrypoint, s.Cmd = commandWords(c.ShellDependantCmdLine), nil
	case *instructions.CmdCommand:
		s.Cmd = commandWords(c.ShellDependantCmdLine)
	case *instructions.CopyCommand:
		from, err := expand(c.From)
		if err != nil {
			return err
		}
		d.copy(s, command, c.SourcesAndDest, from)
	case *instructions.AddCommand:
		d.copy(s, command, c.SourcesAndDest, "")
	case *instructions.RunCommand:
		d.run(ctx, s, c)
	}
	return nil
}

// commandWords does without a shell where that would only split words.
func commandWords(line instructions.ShellDependantCmdLine) []string {
	if !line.PrependShell {
		return line.CmdLine
	}
	text := strings.Join(line.CmdLine, " ")
	if plainWords.MatchString(text) {
		return strings.Fields(strings.TrimPrefix(text, "exec "))
	}
	return []string{"/bin/sh", "-c", text}
}

func (d *dockerfileReader) run(ctx context.Context, s *stage, command *instructions.RunCommand) {
	for _, mount := range instructions.GetMounts(command) {
		if mount.Type == instructions.MountTypeBind && mount.From == "" {
			s.mounted = append(s.mounted, File{Path: s.inside(mount.Target), Source: path.Join(d.build.context, mount.Source)})
		}
	}
	tree, folder := d.sourceTree(s, d.build.context)
	hostPath := func(word string) string {
		if rest, isInTree := strings.CutPrefix(word+"/", strings.TrimSuffix(tree, "/")+"/"); isInTree && path.IsAbs(word) && tree != "/" {
			return d.abs(path.Join(folder, rest)) + word[len(strings.TrimSuffix(word, "/")):]
		}
		return word
	}
	below := strings.TrimPrefix(s.inside("."), tree)
	run := script{text: runText(command), dir: path.Join(folder, below), env: maps.Clone(s.variables()), hostPath: hostPath}
	commands := d.followMake(ctx, d.dryRunScript(ctx, run, io.Discard), 0)
	if d.build.onRun != nil {
		d.build.onRun(run.text, commands)
	}

	for _, built := range d.goBuilds(commands, d.build.dockerfile) {
		if rest, isInTree := strings.CutPrefix(d.abs(built.output), d.abs(folder)+"/"); isInTree {
			built.output = path.Join(tree, rest)
		}
		s.Programs = append(s.Programs, Program{Path: built.output, GoBuild: built})
	}
	s.HasRun = true
	var missed []string
	for _, c := range commands {
		words := parseArguments(c.Args).words
		switch {
		case c.Program == "ln" && len(words) == 2:
			s.Links = append(s.Links, Link{Path: s.inside(words[1]), Target: words[0]})
		case slices.Contains([]string{"apk", "apt", "apt-get", "dnf", "microdnf", "yum"}, c.Program):
			if slices.ContainsFunc(words, func(word string) bool { return !providedPackages.MatchString(word) }) {
				missed = append(missed, c.String())
			}
		case c.Program != "go" && !slices.Contains(harmlessTools, c.Program):
			missed = append(missed, c.String())
		}
	}
	if len(missed) > 0 {
		d.leaveOut(s, command, "runs `%s`", missed[0])
	}
}

// runText is a RUN as shell code, with its here-documents.
func runText(command *instructions.RunCommand) string {
	if !command.PrependShell {
		return shellescape.QuoteCommand(command.CmdLine)
	}
	text := strings.Join(command.CmdLine, " ")
	if len(command.Files) == 1 && parser.MustParseHeredoc(text) != nil {
		return command.Files[0].Data
	}
	for _, file := range command.Files {
		text += "\n" + file.Data + file.Name
	}
	return text
}
