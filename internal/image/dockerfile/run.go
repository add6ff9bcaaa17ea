package dockerfile

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"path"
	"runtime"
	"slices"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/moby/buildkit/frontend/dockerfile/instructions"
	"github.com/moby/buildkit/frontend/dockerfile/parser"

	"github.com/seatrial/seatrial/internal/image/runstep"
	"github.com/seatrial/seatrial/internal/project/input"
)

// proxyArgs reach RUN without an ARG instruction, in either case, and are no part of the cache's key.
var proxyArgs = []string{"HTTP_PROXY", "HTTPS_PROXY", "FTP_PROXY", "ALL_PROXY", "NO_PROXY"}

func checkRun(c *instructions.RunCommand) error {
	switch {
	case instructions.GetSecurity(c) == instructions.SecurityInsecure:
		return unsupported("RUN --security=insecure")
	case len(instructions.GetDevices(c)) > 0:
		return unsupported("RUN --device")
	}
	// Mounts are parsed by expanding them. If that takes a variable, planRun checks them later.
	if c.Expand(func(word string) (string, error) { return word, nil }) == nil {
		for _, mount := range instructions.GetMounts(c) {
			if err := checkMount(mount); err != nil {
				return err
			}
		}
	}
	if runtime.GOOS != "linux" {
		return unsupported("RUN on " + runtime.GOOS)
	}
	return nil
}

func (b *builder) planRun(ctx context.Context, s *stage, at input.Position, c *instructions.RunCommand) (action, error) {
	if !s.canRun() {
		return nil, unsupported(fmt.Sprintf("RUN in a stage for %s on a machine that is %s", s.image.Architecture, runtime.GOARCH))
	}
	if len(c.CmdLine) == 0 {
		return nil, mistakef("RUN needs a command")
	}
	words, script := commandOf(c)
	run := runstep.Step{
		Args: s.commandLine(words, c.PrependShell), Env: slices.Clone(s.variables), Dir: s.absolute("."), User: s.image.Config.User,
		NoNetwork: instructions.GetNetwork(c) == instructions.NetworkNone,
	}
	mounts, err := b.planMounts(ctx, s, at, instructions.GetMounts(c))
	if err != nil {
		return nil, err
	}
	if script != nil {
		mounts = append(mounts, mountPlan{Mount: *script})
	}
	text := summary(c)
	return func(ctx context.Context, beneath []v1.Hash) (v1.Hash, bool, error) {
		run.Layers = beneath
		for _, planned := range mounts {
			mount, err := b.completeMount(ctx, planned)
			if err != nil {
				return v1.Hash{}, false, err
			}
			run.Mounts = append(run.Mounts, mount)
		}
		return b.run(ctx, run, text)
	}, nil
}

// commandOf folds here-documents into the command. One that stands alone is the command, or with "#!" a script to mount and run.
func commandOf(c *instructions.RunCommand) (words []string, script *runstep.Mount) {
	if len(c.Files) == 0 {
		return c.CmdLine, nil
	}
	line := strings.Join(c.CmdLine, " ")
	if parser.MustParseHeredoc(line) == nil {
		parts := []string{line}
		for _, document := range c.Files {
			parts = append(parts, document.Data+document.Name)
		}
		return []string{strings.Join(parts, "\n")}, nil
	}
	text := c.Files[0].Data
	if c.Files[0].Chomp {
		text = parser.ChompHeredocContent(text)
	}
	if !strings.HasPrefix(text, "#!") {
		return []string{text}, nil
	}
	target := path.Join("/dev/pipes", path.Base(c.Files[0].Name))
	return []string{target}, &runstep.Mount{Type: runstep.File, Target: target, ReadOnly: true, Content: []byte(text), Mode: 0o755}
}

func (b *builder) run(ctx context.Context, run runstep.Step, text string) (v1.Hash, bool, error) {
	described, err := json.Marshal(run)
	if err != nil {
		return v1.Hash{}, false, err
	}
	// With only one user id, a step cannot give files to others, so its layer may differ.
	key := fmt.Sprintf("run %t %s", runstep.SingleID(), described)
	for _, name := range proxyArgs {
		for _, spelling := range []string{name, strings.ToLower(name)} {
			if value, isGiven := b.Args[spelling]; isGiven {
				run.Env = slices.Insert(run.Env, 0, spelling+"="+value)
			}
		}
	}
	return b.store.Step(ctx, key, b.NoCache, func(layer io.Writer) error {
		if runstep.SingleID() {
			b.Warn(runstep.SingleIDWarning)
		}
		b.context.forget() // The user may go on editing while the command runs.
		var last tail
		err := b.Run(ctx, run, io.MultiWriter(&last, b.Progress), layer)
		if err == nil {
			return nil
		}
		return fmt.Errorf("%s failed: %w%s", text, err, last.lines())
	})
}

const (
	shownLines = 30
	keptBytes  = 16 << 10
)

// tail keeps the end of a command's output.
type tail struct{ kept []byte }

func (t *tail) Write(p []byte) (int, error) {
	t.kept = append(t.kept, p...)
	t.kept = t.kept[max(0, len(t.kept)-keptBytes):]
	return len(p), nil
}

// lines returns the last lines, each after a line break.
func (t *tail) lines() string {
	text := strings.TrimSpace(string(t.kept))
	if text == "" {
		return ""
	}
	lines := strings.Split(text, "\n")
	return "\n" + strings.Join(lines[max(0, len(lines)-shownLines):], "\n")
}
