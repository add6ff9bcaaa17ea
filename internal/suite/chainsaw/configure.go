package chainsaw

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/seatrial/seatrial/internal/project/config"
	"github.com/seatrial/seatrial/internal/project/input"
	"github.com/seatrial/seatrial/internal/suite/chainsaw/spec"
)

var defaultConfigFiles = []string{".chainsaw.yaml", ".chainsaw.yml"}

// configure merges the flags, the suite's file and the defaults, in that order of precedence.
func (s *Suite) configure(project *config.Config, flags Flags) error {
	file, dir := s.findConfig(project, flags)
	fromFile, err := readConfiguration(file, dir)
	if err != nil {
		return err
	}
	s.configFile = file.Name
	s.configuration = flags.Overrides.Over(fromFile).Over(spec.Defaults())
	if flags.Overrides.Report != (spec.Report{}) {
		s.configuration.Report.Format = cmp.Or(s.configuration.Report.Format, "JSON")
	}
	return nil
}

// readConfiguration returns an empty configuration if no file is named.
func readConfiguration(file config.Path, dir string) (spec.Configuration, error) {
	if file.Name == "" {
		return spec.Configuration{}, nil
	}
	if _, err := os.Stat(file.Name); errors.Is(err, fs.ErrNotExist) {
		suggestion := input.SuggestPath("", file.Name)
		return spec.Configuration{}, input.Errorf(file.At, "the configuration %s does not exist%s", input.Display(file.Name), suggestion)
	}
	return spec.ReadConfiguration(file.Name, dir)
}

// findConfig returns the suite's configuration file, and the folder that the file's paths
// are relative to. If none is named, it searches from the tests' folder up to the project's.
func (s *Suite) findConfig(project *config.Config, flags Flags) (file config.Path, dir string) {
	working, _ := os.Getwd()
	switch {
	case flags.Config != "":
		return config.Path{Name: flags.Config}, working
	case s.entry.Config.Name != "":
		return s.entry.Config, project.Dir
	}
	folders := []string{s.entry.Chainsaw}
	for dir := s.entry.Chainsaw; strings.HasPrefix(dir, project.Dir+string(filepath.Separator)) && dir != filepath.Dir(dir); {
		dir = filepath.Dir(dir)
		folders = append(folders, dir)
	}
	folders = append(folders, project.Dir)
	if project.File == "" {
		folders = append(folders, working) // where Chainsaw itself looks
	}
	for _, dir := range folders {
		for _, name := range defaultConfigFiles {
			if _, err := os.Lstat(filepath.Join(dir, name)); err == nil {
				return config.Path{Name: filepath.Join(dir, name)}, dir
			}
		}
	}
	return config.Path{}, ""
}
