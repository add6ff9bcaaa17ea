package command

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/seatrial/seatrial/internal/project/config"
	"github.com/seatrial/seatrial/internal/project/input"
	"github.com/seatrial/seatrial/internal/suite"
	"github.com/seatrial/seatrial/internal/sys/process"
)

// Format loads the `run:` entries of seatrial.yaml.
type Format struct {
	// Filter selects a command by its suite's name. A command has no labels.
	Filter suite.Filter
}

var _ suite.Format = Format{}

// Handles reports whether the entry has a command.
func (Format) Handles(entry config.Suite) bool { return entry.Run != "" }

// Load only looks for the shell: a command's cases are not known before it runs.
func (f Format) Load(project *config.Config, entry config.Suite) (suite.Suite, error) {
	loaded := New(entry, project.Dir)
	loaded.kubernetes = project.Cluster.Version
	loaded.Narrow(func(int) bool { return f.Filter.Selects(nil, entry.Name) })
	if len(entry.Shell) == 0 || loaded.dropped {
		return loaded, nil
	}
	program := entry.Shell[0]
	if strings.Contains(program, "/") && !filepath.IsAbs(program) {
		program = filepath.Join(project.Dir, program)
	}
	cmd := process.Command([]string{"PATH=" + cmp.Or(entry.Env["PATH"], os.Getenv("PATH"))}, program)
	if _, err := exec.LookPath(cmd.Path); err != nil || cmd.Err != nil {
		return nil, input.Errorf(entry.ShellAt, `cannot find the program %q; install it, or correct "shell"`, entry.Shell[0])
	}
	return loaded, nil
}
