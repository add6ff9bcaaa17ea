package environment

import (
	"slices"

	"github.com/seatrial/seatrial/internal/project/config"
	"github.com/seatrial/seatrial/internal/state"
)

// Names are those that a command line may give for a project.
type Names struct{ Profiles, Suites, Users, Logs []string }

// Names reads what it can, even of a file with mistakes. It runs and starts nothing.
func (m Manager) Names(dir string) Names {
	dir, err := config.Resolve(dir)
	if err != nil {
		return Names{}
	}
	outline := m.Outline(dir)
	names := Names{Profiles: outline.Profiles, Users: outline.UserNames()}
	for _, suite := range outline.Tests {
		names.Suites = append(names.Suites, suite.Name)
	}
	e, _ := m.find(dir)
	names.Logs = e.state.ComponentNames()
	for _, component := range outline.Components {
		names.Logs = append(names.Logs, component.Name)
	}
	if outline.File != "" || state.Exists(e.dir) {
		names.Logs = append(names.Logs, clusterLog)
	}
	slices.Sort(names.Logs)
	names.Logs = slices.Compact(names.Logs)
	return names
}
