package rollout

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/api/imageset"
	"github.com/seatrial/seatrial/internal/sys/process"
)

// largestHashedFile is the size above which a file counts by its size and time, and not by its content.
const largestHashedFile = 1 << 20

// commandWord may name a script or another file that a command reads.
var commandWord = regexp.MustCompile(`"([^"]+)"|'([^']+)'|([^\s"'=<>;&|]+)`)

// volatileVariables may differ from run to run without changing what a command does.
var volatileVariables = []string{"KUBECONFIG", "PATH", "PWD", "_"}

// Shell runs the components' commands in a folder, with an environment.
type Shell struct {
	Dir  string
	Env  []string
	Emit event.Sink
}

// Run runs a script, and emits its output under the component's name.
func (s Shell) Run(ctx context.Context, component, script string) error {
	output := s.Emit.Lines(component)
	defer func() { _ = output.Close() }()
	cmd := process.Shell(script)
	cmd.Dir = s.Dir
	cmd.Env = s.Env
	cmd.Stdout = output
	cmd.Stderr = output
	return process.Run(ctx, cmd)
}

// runCommand runs a component's command, unless it has succeeded with the same inputs.
func (r *rollout) runCommand(ctx context.Context) (string, error) {
	script := r.component.Run
	if r.recorder.CommandSucceeded(r.Shell.hashInputs(script, r.images)) {
		return unchanged, nil
	}
	if err := r.recorder.StartCommand(ctx); err != nil {
		return "", err
	}
	withImages := r.Shell
	withImages.Env = slices.Concat(r.Shell.Env, r.images.Variables())
	if err := withImages.Run(ctx, r.component.Name, script); err != nil {
		return "", fmt.Errorf("%s: its command failed: %w", r.component.At, err)
	}
	// The inputs are hashed again, since the command may have written a file that it names.
	return "", r.recorder.FinishCommand(ctx, r.Shell.hashInputs(script, r.images))
}

// hashInputs hashes a script, the files that it names, and the variables and images that either mentions.
func (s Shell) hashInputs(script string, images imageset.Set) string {
	text := script
	for _, match := range commandWord.FindAllStringSubmatch(script, -1) {
		text += s.fileContent(cmp.Or(match[1:]...))
	}
	inputs := text
	for _, variable := range slices.Sorted(slices.Values(s.Env)) {
		name, _, _ := strings.Cut(variable, "=")
		isMentioned := strings.Contains(text, "$"+name) || strings.Contains(text, "${"+name)
		if isMentioned && !slices.Contains(volatileVariables, name) {
			inputs += variable
		}
	}
	if strings.Contains(text, "SEATRIAL_IMAGE_") {
		inputs += imageFingerprint(images)
	}
	return fmt.Sprintf("%x", sha256.Sum256([]byte(inputs)))
}

// fileContent returns "" for a word that names no readable file.
func (s Shell) fileContent(path string) string {
	if !filepath.IsAbs(path) {
		path = filepath.Join(s.Dir, path)
	}
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return ""
	}
	if info.Size() > largestHashedFile {
		return fmt.Sprint(info.Size(), info.ModTime())
	}
	data, _ := os.ReadFile(path)
	return string(data)
}
