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

// configure puts the flags over the suite's file, and that over the defaults.
func (s *Suite) configure(project *config.Config, flags Flags) error {
	var file spec.Configuration
	named, dir := s.findConfig(project, flags)
	if s.configFile = named.Name; named.Name != "" {
		if _, err := os.Stat(named.Name); errors.Is(err, fs.ErrNotExist) {
			return input.Errorf(named.At, "the configuration %s does not exist%s", input.Display(named.Name), input.SuggestPath("", named.Name))
		}
		var err error
		if file, err = spec.ReadConfiguration(named.Name, dir); err != nil {
			return err
		}
	}
	s.configuration = flags.Overrides.Over(file).Over(spec.Defaults())
	if asked := flags.Overrides.Report; asked != (spec.Report{}) {
		s.configuration.Report.Format = cmp.Or(s.configuration.Report.Format, "JSON")
	}
	return nil
}

// findConfig also returns the folder that the file's paths are relative to.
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
	if folders = append(folders, project.Dir); project.File == "" {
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
