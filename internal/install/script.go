package install

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/seatrial/seatrial/internal/image"
	"github.com/seatrial/seatrial/internal/sys/process"
)

// commandWord may name a script or another file that a command reads.
var commandWord = regexp.MustCompile(`"([^"]+)"|'([^']+)'|([^\s"'=<>;&|]+)`)

// runScript runs a component's command, unless it has succeeded with the same inputs.
func (r *rollout) runScript(ctx context.Context) (string, error) {
	inputs := r.scriptInputs()
	if ran := r.record.of(r.component.Name).Ran; ran != nil && *ran == inputs {
		return "unchanged", nil
	}
	if err := r.remember(ctx, func(entry *installedComponent) { entry.Ran = new("") }); err != nil {
		return "", err
	}
	if err := r.shell(ctx, r.component.Name, r.component.Run, r.images); err != nil {
		return "", fmt.Errorf("%s: its command failed: %w", r.component.At, err)
	}
	// Hashed again, since it may have written a file that it names.
	return "", r.remember(ctx, func(entry *installedComponent) { entry.Ran = new(r.scriptInputs()) })
}

// scriptInputs hashes the command, the files that it names, and the variables
// and images that either mentions.
func (r *rollout) scriptInputs() string {
	const largestRead = 1 << 20
	text := r.component.Run
	for _, parts := range commandWord.FindAllStringSubmatch(r.component.Run, -1) {
		path := cmp.Or(parts[1:]...)
		if !filepath.IsAbs(path) {
			path = filepath.Join(r.Dir, path)
		}
		switch info, err := os.Stat(path); {
		case err != nil || !info.Mode().IsRegular():
		case info.Size() > largestRead:
			text += fmt.Sprint(info.Size(), info.ModTime())
		default:
			data, _ := os.ReadFile(path)
			text += string(data)
		}
	}
	sum := sha256.New()
	_, _ = io.WriteString(sum, text)
	for _, variable := range slices.Sorted(slices.Values(r.Env)) {
		name, _, _ := strings.Cut(variable, "=")
		if (strings.Contains(text, "$"+name) || strings.Contains(text, "${"+name)) && !slices.Contains([]string{"KUBECONFIG", "PATH", "PWD", "_"}, name) {
			_, _ = io.WriteString(sum, variable)
		}
	}
	if strings.Contains(text, "SEATRIAL_IMAGE_") {
		_, _ = io.WriteString(sum, builds(r.images))
	}
	return fmt.Sprintf("%x", sum.Sum(nil))
}

func (i *Installer) shell(ctx context.Context, source, script string, images image.Set) error {
	output := i.Emit.Lines(source)
	defer func() { _ = output.Close() }()
	cmd := process.Shell(script)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = i.Dir, slices.Concat(i.Env, images.Variables()), output, output
	return process.Run(ctx, cmd)
}
