package env

import (
	"slices"

	"github.com/seatrial/seatrial/internal/project/config"
)

// Names are those that a command line may give for a project.
type Names struct{ Profiles, Suites, Users, Logs []string }

// Names reads what it can, even of a file with mistakes. It runs and starts nothing.
func (r Runner) Names(dir string) Names {
	dir, err := config.Resolve(dir)
	if err != nil {
		return Names{}
	}
	project := r.outline(dir)
	names := Names{Profiles: project.Profiles, Users: project.UserNames()}
	for _, suite := range project.Tests {
		names.Suites = append(names.Suites, suite.Name)
	}
	e, _ := r.saved(r.Home.keptDir(dir))
	names.Logs = e.state.componentNames()
	for _, component := range project.Components {
		names.Logs = append(names.Logs, component.Name)
	}
	if project.File != "" || exists(e.dir) {
		names.Logs = append(names.Logs, clusterLog)
	}
	names.Logs = slices.Compact(slices.Sorted(slices.Values(names.Logs)))
	return names
}

// outline applies the options that the folder's environment came up with, if it is up.
func (r Runner) outline(dir string) config.Outline {
	options := r.Options
	if e, _ := r.saved(r.Home.keptDir(dir)); e.isUp() {
		if options = options.Over(e.state.Options); options.Profiles == nil {
			options.Profiles = e.state.Options.Profiles
		}
	}
	return config.ReadOutline(dir, options)
}

func (s State) componentNames() (names []string) {
	for _, component := range s.Components {
		names = append(names, component.Name)
	}
	return names
}
