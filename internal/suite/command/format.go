package command

import (
	"github.com/seatrial/seatrial/internal/project/config"
	"github.com/seatrial/seatrial/internal/suite"
)

// Format loads the `run:` entries of seatrial.yaml.
type Format struct {
	// Filter selects a command by its suite's name. A command has no labels.
	Filter suite.Filter
}

var _ suite.Format = Format{}

// Handles reports whether the entry has a command.
func (Format) Handles(entry config.Suite) bool { return entry.Run != "" }

// Load never fails: a command's cases are not known before it runs.
func (f Format) Load(project *config.Config, entry config.Suite) (suite.Suite, error) {
	loaded := New(entry, project.Dir)
	loaded.Narrow(func(int) bool { return f.Filter.Selects(nil, entry.Name) })
	return loaded, nil
}
